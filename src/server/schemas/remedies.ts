import { z } from 'zod';
import { accepted } from './controls.ts';
import { listOf } from './status.ts';

export const inDestination = z.strictObject({ destination: z.string() });

export const foldRequest = inDestination.extend({
  cast: z.array(z.string()).default([]).describe("Columns whose delivered values take the main table's type"),
  retype: z.array(z.string()).default([]).describe('Columns of the main table that take the delivered type'),
  expected: z
    .array(z.string())
    .optional()
    .describe('The "recoveries" of a preview. With others, the status is 409'),
});

export const misfits = z.object({ misfits: listOf(z.object({ column: z.string(), reason: z.string() })) });

export const fold = accepted.extend({
  recoveries: listOf(z.string()),
  rows: z.int(),
  summary: z.string(),
  details: listOf(z.string()),
});

export const heldColumns = inDestination.extend({ columns: z.array(z.string()).min(1) });

export const allowance = z.object({
  everyTenant: z
    .boolean()
    .describe('The columns would go to all who inherit the table from "tenantDefaults"'),
});

export const removal = z.object({
  removed: z.int(),
  rows: z.int().describe('How many the copy has before it'),
  summary: z.string(),
});

export const newTables = z.object({
  names: listOf(z.string()).describe('As schema.table'),
  matching: listOf(z.string()).describe('Those of them that "include" matches'),
  problem: z.string().optional().describe('Why there is no telling'),
});

export type Misfits = z.output<typeof misfits>;
export type Fold = z.output<typeof fold>;
export type Allowance = z.output<typeof allowance>;
export type Removal = z.output<typeof removal>;
export type NewTables = z.output<typeof newTables>;
