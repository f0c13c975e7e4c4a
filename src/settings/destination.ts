import { z } from 'zod';
import { limits } from '../core/limits.ts';
import { destinationFormat, type FormatSettings, type LakeFormat } from './format.ts';
import { tenantSetting } from './tenancy-fields.ts';
import { columnList, compactAfter, folderName, period, prefix } from './values.ts';
import { webhookSettings } from './webhooks.ts';

const filter = z.string().min(1).max(limits.filterLength);

const destinationTable = z.strictObject({
  as: folderName.optional().describe('The name that the recipient sees'),
  where: filter.optional(),
  unfiltered: z.boolean().optional().describe('Leaves this table out of the destination\'s "where"'),
  columns: columnList.optional(),
  exclude: columnList.optional(),
  mask: columnList.optional(),
  allow: columnList
    .optional()
    .describe('With "mask" or "exclude": the columns that appeared later, and are sent'),
  newColumns: z
    .enum(['hold', 'send'])
    .optional()
    .describe('With "mask" or "exclude": what becomes of a column that appears later; "hold" by default'),
  paused: z.boolean().optional(),
});

export const destinationSettings = z.strictObject({
  connection: z.string().min(1),
  schema: z.string().min(1).optional().describe('Databases only: where the tables go'),
  prefix: prefix.optional().describe("Stores only: replaces the share's name in the path"),
  format: destinationFormat.optional().describe("Stores only: the share's format by default"),
  keepHistory: period.optional().describe('Lakes only: how long an old version can be read; 7d by default'),
  keepVersions: z
    .int()
    .min(1)
    .optional()
    .describe('Folders only: removes older versions; by default all are kept'),
  compactAfter: compactAfter.optional(),
  writeOnly: z.boolean().optional().describe('Stores only: for a bucket that allows nothing but writing'),
  adopt: z
    .union([z.boolean(), z.int().min(0)], {
      error: 'must be true, or the highest version that the folder holds',
    })
    .optional()
    .describe('Takes over what is already there. With "writeOnly", give the highest version in the folder'),
  tenant: tenantSetting.optional().describe('Whose rows it gets, in a share with "tenantColumn"'),
  allTenants: z.boolean().optional().describe("It gets every row, whoever's it is"),
  tenantDefaults: z.boolean().optional().describe('False leaves out the share\'s "tenantDefaults"'),
  where: filter.optional().describe('One SQL expression over the row, for every table'),
  tables: z
    .record(
      folderName,
      z.preprocess((table) => table ?? {}, destinationTable),
    )
    .optional()
    .describe('When given, only these tables go there'),
  webhooks: webhookSettings.optional().describe('Told what happens to this destination, and of no other'),
  paused: z.boolean().optional(),
});

export type DestinationSettings = z.output<typeof destinationSettings>;

export function lakeFormatOf({ format }: DestinationSettings): LakeFormat | undefined {
  return format?.type === 'lake' ? format : undefined;
}

export function folderFormatOf({ format }: DestinationSettings): FormatSettings | undefined {
  return format?.type === 'lake' ? undefined : format;
}

/** `isAdded` marks one that was added at run time, in the roster of a share with `include`. */
type KnownDestination = DestinationSettings & { readonly isAdded?: true };

/** Whether someone has chosen what it gets. It then gets no table that nobody has looked at. */
export function isRestricted({ tables, where, tenant, isAdded }: KnownDestination): boolean {
  return (tables ?? where ?? tenant ?? isAdded) !== undefined;
}

/** Without the share, the answer is right only for the tables that it lists. */
export function receives(
  destination: DestinationSettings,
  table: string,
  { included }: { readonly included?: Readonly<Record<string, string>> } = {},
): boolean {
  if (included && Object.hasOwn(included, table)) return !isRestricted(destination);
  return !destination.tables || Object.hasOwn(destination.tables, table);
}

/** The name under which a destination gets a table. */
export function deliveredName(destination: DestinationSettings, table: string): string {
  return destination.tables?.[table]?.as ?? table;
}
