import { z } from 'zod';
import { failure, listOf, time } from './status.ts';

export const unrecorded = failure
  .optional()
  .describe("Why the share's record does not have this action yet. It was carried out all the same");

const action = z.object({
  id: z.string(),
  at: time.describe('When it began'),
  title: z.string(),
  outcome: z.enum(['begun', 'done', 'failed']).describe('One that was cut off stays "begun"'),
  code: failure.shape.code.optional(),
  subject: z
    .object({
      tables: listOf(z.string()).optional(),
      destinations: listOf(z.string()).optional(),
      others: z.int().optional().describe('How many more names there were'),
      detail: z.string().optional(),
    })
    .optional()
    .describe('Absent if this server lacks the key that encrypted it'),
});

export const actionList = z.object({
  actions: listOf(action).describe('Newest first'),
  total: z.int().describe('How many match'),
  failure: failure.optional().describe("Why the store's record could not be read or brought up to date"),
});

export type ActionList = z.output<typeof actionList>;
