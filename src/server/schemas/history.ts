import { z } from 'zod';
import { delivered, listOf, time } from './status.ts';

export const historyLists = ['deliveries', 'versions', 'schemaChanges'] as const;

export const history = z.object({
  folder: z.string().describe("The URL of the table's delivery folder"),
  versions: listOf(
    z.object({ number: z.int(), beganAt: time, reason: z.string(), rows: z.int().optional() }),
  ).describe('The latest, newest first, like each of these lists'),
  deliveries: listOf(delivered.extend({ entry: z.int(), version: z.int().optional(), committedAt: time })),
  schemaChanges: listOf(z.object({ schemaNumber: z.int(), at: time, changes: listOf(z.string()) })),
  earlier: z.int().optional().describe('Give it as "until" for the history before these deliveries'),
  earlierVersions: z.int().optional().describe('The same for versions'),
  earlierSchemaChanges: z.int().optional().describe('The same for schema changes'),
});

export type History = z.output<typeof history>;
export type HistoryList = (typeof historyLists)[number];
