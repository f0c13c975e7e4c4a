import { typeName, type Column } from '../core/column.ts';
import { isLugeError, LugeError } from '../core/errors.ts';
import { methods } from '../core/method.ts';
import { matchColumn } from '../core/names.ts';
import type { Shape } from '../log/manifest.ts';
import type { Share } from '../settings/share.ts';
import { parentLinks, referencedColumns, tenantColumnOf } from '../settings/tenancy.ts';

/** A table's settings about tenants, matched against its columns and its parents'. */
export interface TenancyPlan {
  /** Absent where it goes by its parents. */
  readonly tenantColumn?: Column;
  readonly links: readonly PlannedLink[];
  /** What must be remembered of each row: to tell whose it is or was, and whose its children are. */
  readonly indexed: readonly Column[];
}

export interface PlannedLink {
  readonly parent: string;
  readonly pairs: readonly { readonly own: Column; readonly referenced: Column }[];
  /** Whether the parent's key is among the columns, so that no two of its rows match. */
  readonly isUnique: boolean;
}

/** Refuses a table that lacks what says whose its rows are. `shapeOf` is asked about it and its parents. */
export function tenancyPlan(share: Share, table: string, shapeOf: (table: string) => Shape): TenancyPlan {
  const shape = shapeOf(table);
  const column = (name: string, of = table): Column => matchColumn(name, shapeOf(of).columns, of);
  const named = tenantColumnOf(share, table);
  const tenantColumn = named === undefined ? undefined : requireTenantColumn(named, table, shape);
  const links = parentLinks(share, table).map(({ parent, columns, referenced }): PlannedLink => {
    const pairs = columns.map((own, index) => ({
      own: column(own),
      referenced: column(referenced[index]!, parent),
    }));
    const { method, key } = shapeOf(parent);
    const isUnique =
      methods[method].keyed && key.every((name) => pairs.some((pair) => pair.referenced.name === name));
    return { parent, pairs, isUnique };
  });
  // A child that refers to a missing column fails by itself, and leaves this table alone.
  const wanted = new Set(
    [
      ...(methods[shape.method].keyed ? [...shape.key, ...shape.cursor] : []),
      ...links.flatMap(({ pairs }) => pairs.map(({ own }) => own.name)),
      ...referencedColumns(share, table),
      ...(named === undefined ? [] : [named]),
    ].map((name) => name.toLowerCase()),
  );
  return { tenantColumn, links, indexed: shape.columns.filter(({ name }) => wanted.has(name.toLowerCase())) };
}

function requireTenantColumn(name: string, table: string, { columns }: Shape): Column {
  const others = `set "tenantColumn", "tenantVia" or "everyTenant: true" on the table`;
  try {
    const column = matchColumn(name, columns, table);
    if (hasOneSpelling(column)) return column;
    throw new LugeError(
      'config-invalid',
      `The tenant column "${column.name}" of "${table}" is of type ${typeName(column.type)}.`,
      `It must hold text, whole numbers or UUIDs. Otherwise ${others}.`,
    );
  } catch (error) {
    if (!isLugeError(error, 'column-not-found')) throw error;
    throw new LugeError(
      error.code,
      `${error.message} No tenant gets any of it.`,
      `To say whose its rows are, ${others}.`,
    );
  }
}

/** Whether a column can hold tenants. */
export function hasOneSpelling({ type }: Column): boolean {
  return (
    ['integer', 'numeric', 'text', 'uuid'].includes(type.kind) ||
    (type.kind === 'decimal' && type.scale === 0)
  );
}
