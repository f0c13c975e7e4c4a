// A table's `columns` and `exclude`: which of the source's columns are read at all.
import { includesName } from './filter.ts';
import type { SettingProblem } from './problem.ts';
import type { ShareSettings } from './share-fields.ts';
import type { TableSettings } from './table.ts';
import { parentLinks, referencedColumns, tenantColumnOf } from './tenancy.ts';

export interface ColumnSelection {
  readonly columns?: readonly string[];
  readonly exclude?: readonly string[];
}

/** A column that other settings rest on, and what it is to them. */
export interface NeededColumn {
  readonly name: string;
  readonly role: string;
}

/** The setting that leaves columns out, if the table has one. */
export function selectingSetting({ columns, exclude }: ColumnSelection): keyof ColumnSelection | undefined {
  return columns ? 'columns' : exclude?.length ? 'exclude' : undefined;
}

export function leavesOut({ columns, exclude = [] }: ColumnSelection, name: string): boolean {
  return columns ? !includesName(columns, name) : includesName(exclude, name);
}

/** The columns that a table's own settings name. */
export function neededColumns(table: TableSettings): NeededColumn[] {
  return withRoles({
    'the key': table.key,
    'the cursor': table.cursor,
    'the "deleteFlag"': table.deleteFlag,
    'the "createdAt" column': table.createdAt,
    'the "lastModifiedAt" column': table.lastModifiedAt,
    'under "shred"': table.shred?.columns,
    'under "cast"': Object.keys(table.cast ?? {}),
  });
}

/** The columns by which its rows, and those of its children, find their tenants. */
export function tenancyColumns(
  share: Pick<ShareSettings, 'tables' | 'tenantColumn'>,
  table: string,
): NeededColumn[] {
  return withRoles({
    'the tenant column': tenantColumnOf(share, table),
    'under "tenantVia"': parentLinks(share, table).flatMap(({ columns }) => columns),
    'what another table\'s "tenantVia" refers to': referencedColumns(share, table),
  });
}

function withRoles(roles: Record<string, string | readonly string[] | undefined>): NeededColumn[] {
  return Object.entries(roles).flatMap(([role, names = []]) =>
    [names].flat().map((name) => ({ name, role })),
  );
}

export function describeNeed({ name, role }: NeededColumn): string {
  return `leaves out "${name}", which is ${role}`;
}

export function selectionProblems(share: ShareSettings, name: string): SettingProblem[] {
  const table = share.tables[name];
  const setting = table && selectingSetting(table);
  if (!setting) return [];
  const problem = (message: string, at = setting): SettingProblem => ({ path: [at], message });
  if (share.store === undefined)
    return [
      problem('needs a share with a "store" of its own; for a received folder, set it on a destination'),
    ];
  if (table.columns && table.exclude?.length)
    return [problem('cannot go with "columns": list only what is to be read', 'exclude')];
  if (table.columns?.length === 0) return [problem('must list at least one column')];

  // With the key "id", excluding "ID" may be meant to settle a clash of two columns. Only the source can say.
  const isLeftOut = ({ name }: NeededColumn): boolean =>
    table.columns ? leavesOut(table, name) : table.exclude?.includes(name) === true;
  return [
    ...neededColumns(table).filter(isLeftOut),
    ...tenancyColumns(share, name).filter((column) => leavesOut(table, column.name)),
  ].map((column) => problem(`${describeNeed(column)}; keep the column, or change that setting`));
}

/** Whether an edit may leave out a column that was read before. */
export function selectsLess(from: ColumnSelection, { columns, exclude = [] }: ColumnSelection): boolean {
  if (!columns) return exclude.some((name) => !leavesOut(from, name));
  return from.columns?.some((name) => !includesName(columns, name)) ?? true;
}
