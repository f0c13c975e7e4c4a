// How a table's rows are tied to their tenants.
import type { TablePatch } from '../../src/server/schemas/edit.ts';
import { leavesOut, type ColumnSelection } from '../../src/settings/column-selection.ts';
import { includesName } from '../../src/settings/filter.ts';
import type { Share } from '../../src/settings/share.ts';
import type { TenancySettings } from '../../src/settings/tenancy-fields.ts';
import { parseReference, tenantColumnOf } from '../../src/settings/tenancy.ts';
import { tableTenantProblems } from '../../src/settings/tenant-problems.ts';
import type { Row } from './rows.ts';

export interface Tie {
  /** None, for the share's own `tenantColumn`. */
  readonly settings: TenancySettings;
  readonly isSuggested?: boolean;
}

/** The suggested one comes first. That every tenant gets all rows is never suggested. `names` has each parent's row. */
export function tiesOf(
  { source, saved = {} }: Pick<Row, 'source'> & { readonly saved?: ColumnSelection },
  shared: string,
  names: ReadonlyMap<string | undefined, string>,
): Tie[] {
  const { columns = [], suggestedColumn, keys = [] } = source?.ties ?? {};
  const isRead = (column: string): boolean => !leavesOut(saved, column);
  const byKey = keys
    .filter((key) => key.columns.every(isRead))
    .map(({ parent, columns: own, referenced, isSuggested }) => {
      const links = own.map(
        (column, at) => [column, `${names.get(parent) ?? parent}.${referenced[at]}`] as const,
      );
      return { settings: { tenantVia: Object.fromEntries(links) }, isSuggested };
    });
  const byColumn = columns.filter(isRead).map((column) => ({
    settings: includesName([shared], column) ? {} : { tenantColumn: column },
    isSuggested: column === suggestedColumn,
  }));
  const all: Tie[] = [...byKey, ...byColumn, { settings: { everyTenant: true } }];
  return all.sort((a, b) => Number(!a.isSuggested) - Number(!b.isSuggested));
}

/** One tie takes the place of any other. */
export function tiePatch({ tenantColumn, tenantVia, everyTenant }: TenancySettings): TablePatch {
  return {
    tenantColumn: tenantColumn ?? null,
    tenantVia: tenantVia ?? null,
    everyTenant: everyTenant || null,
  };
}

/** Why no tenant would get a table's rows under these settings. */
export function tieFault({ name, source, isIncluded }: Row, share: Share): string | undefined {
  if (share.tenantColumn === undefined || isIncluded || !Object.hasOwn(share.tables, name)) return undefined;
  const lost = Object.values(share.tables[name]?.tenantVia ?? {}).find(
    (text) => !parseReference(share, text),
  );
  if (lost)
    return `Its rows go by ${lost}, whose table is not shared. Share that too, or choose another tie.`;
  const [problem] = tableTenantProblems(share, name);
  if (problem) return `Its tie ${problem.message}.`;
  const column = tenantColumnOf(share, name);
  return column === undefined || !source?.ties || includesName(source.ties.columns, column)
    ? undefined
    : `It has no column "${column}" that can hold a tenant. Choose what says whose its rows are.`;
}
