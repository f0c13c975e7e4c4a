import { z } from 'zod';
import { namedShare } from '../../settings/share.ts';
import { tableSettings } from '../../settings/table.ts';
import { tenancySettings } from '../../settings/tenancy-fields.ts';
import { folderName } from '../../settings/values.ts';
import { listOf } from './status.ts';

export const runningSettings = z.object({ share: namedShare, revision: z.int() });

const { from, method, key, cursor, deleteFlag, deleteValues, merge, history, keepOnlyLatestBatch } =
  tableSettings.out.shape;

const { tenantColumn, tenantVia, everyTenant } = tenancySettings;

const tablePatch = z.strictObject({
  shared: z
    .boolean()
    .optional()
    .describe('False switches it off, and keeps all its settings for when it is true'),
  from: from.nullable(),
  method: method.unwrap().optional(),
  key: key.nullable(),
  cursor: cursor.nullable(),
  deleteFlag: deleteFlag.nullable(),
  deleteValues: deleteValues.nullable(),
  merge: merge.unwrap().optional(),
  history: history.unwrap().optional(),
  keepOnlyLatestBatch: keepOnlyLatestBatch.nullable(),
  tenantColumn: tenantColumn.nullable(),
  tenantVia: tenantVia.nullable().describe('Replaced whole'),
  everyTenant: everyTenant.nullable(),
});

export const edit = z.strictObject({
  revision: z.int().describe('The revision that the edit started from'),
  tables: z
    .record(folderName, tablePatch.nullable())
    .describe('A merge patch: null takes out a setting or a table, and what is not named stays as it is'),
});

const effect = z.object({
  level: z.enum(['info', 'warning', 'danger']),
  title: z.string(),
  message: z.string(),
  tables: listOf(z.string()),
  destinations: listOf(z.string()).optional().describe('All of them, where the message names only the first'),
});

const check = z.object({
  subject: z.string().describe('Such as "table orders" or "destination globex"'),
  level: z.enum(['ok', 'warning', 'error']),
  message: z.string(),
  hint: z.string().optional(),
});

export const preview = z.object({
  changes: listOf(
    z.object({ path: listOf(z.string()), from: z.unknown().optional(), to: z.unknown().optional() }),
  ),
  effects: listOf(effect),
  checks: listOf(check).describe('The warnings and errors of "luge check" for the changed tables'),
});

export type TablePatch = z.output<typeof tablePatch>;
export type RunningShare = z.output<typeof runningSettings>;
export type Edit = z.output<typeof edit>;
export type Effect = z.output<typeof effect>;
export type Preview = z.output<typeof preview>;
