import { z } from 'zod';
import { methodNames, methods } from '../core/method.ts';
import { loadSettings } from './load.ts';
import type { SettingProblem } from './problem.ts';
import { featureFlags, shredSettings } from './shred.ts';
import { tenancySettings } from './tenancy-fields.ts';
import { columnList, compactAfter, duration, percentage, period, size } from './values.ts';

const tableFields = z.strictObject({
  from: z.string().min(1).optional().describe("The source's table or view; the delivered name by default"),
  method: z.enum(methodNames).default('full'),
  key: columnList.optional(),
  cursor: columnList.optional(),
  lookback: z
    .union([duration, z.number().nonnegative()])
    .optional()
    .describe(
      'How far below the bookmark each sync reads again: 5m by default, or a number for a number cursor',
    ),
  deleteFlag: z.string().min(1).optional(),
  deleteValues: z.array(z.string()).min(1).optional().describe('The values of a text flag that mean deleted'),
  createdAt: z.string().min(1).optional().describe('A column that never changes, for loads to prune by'),
  lastModifiedAt: z.string().min(1).optional().describe('BigQuery views: refresh when its maximum changes'),
  columns: columnList.optional().describe('The only columns that are read from the source'),
  exclude: columnList.optional().describe('Columns that are never read from the source'),
  cast: z
    .record(z.string(), z.string())
    .optional()
    .describe('Snowflake and Postgres: the type to read a column as'),
  warehouse: z.string().min(1).optional().describe('Snowflake: the warehouse that reads this table'),
  rowSecurity: z
    .boolean()
    .optional()
    .describe('Delivers the rows that row-level security lets through, where it would refuse the table'),
  onSchemaChange: z.enum(['backfill', 'stop', 'continue']).optional(),
  maxAutoBackfillBytes: size.optional(),
  maxRemoved: percentage
    .optional()
    .describe('Holds a sync that would remove more than this share of the rows'),
  keepVersions: z.int().min(1).optional().describe('Removes older versions; by default all are kept'),
  compactAfter: compactAfter.optional(),
  verifyEvery: period.optional().describe('How often to compare every copy with the source'),
  autoRepair: z.boolean().optional().describe('Whether "verifyEvery" also delivers what differs'),
  freshness: period.optional().describe('The table is late once a copy has not been current for this long'),
  adopt: z.boolean().optional(),
  paused: z.boolean().optional(),
  ...tenancySettings,
  ...loadSettings,
  shred: shredSettings.optional().describe('Loads self-describing JSON into a table for each schema'),
  featureFlags: featureFlags.optional(),
});

export type TableSettings = z.output<typeof tableFields>;

export const tableSettings = z.preprocess((table) => table ?? {}, tableFields);

/** What keeps a table from being read from a database as it is set. */
export function extractionProblems(table: TableSettings): SettingProblem[] {
  const { needs, keyed } = methods[table.method];
  const problems = needs
    .filter((setting) => !table[setting]?.length)
    .map((setting) => ({
      path: ['method'],
      message: `${table.method} needs a ${setting}: add "${setting}: <column>"`,
    }));
  if (table.deleteFlag && !keyed) {
    problems.push({ path: ['deleteFlag'], message: 'needs a method with a key, such as update-append' });
  }
  if (table.shred && !table.key?.length) {
    problems.push({
      path: ['shred'],
      message: 'needs a key, to give each entity its root_id: add "key: <column>"',
    });
  }
  if (table.autoRepair && !table.verifyEvery) {
    problems.push({ path: ['autoRepair'], message: 'needs "verifyEvery: <duration>"' });
  }
  if (table.deleteValues && !table.deleteFlag) {
    problems.push({ path: ['deleteValues'], message: 'needs "deleteFlag: <column>"' });
  }
  return problems;
}
