// What has changed for whom since a table was last split.
import { deleteMark } from '../core/column.ts';
import { methods } from '../core/method.ts';
import type { Engine } from '../engine/engine.ts';
import { materialize } from '../engine/materialize.ts';
import { identifier, nameList } from '../engine/sql.ts';
import type { Shape } from '../log/manifest.ts';
import { incrementOf, matching } from '../sync/difference.ts';
import type { TenantFolders } from './tenant-folders.ts';
import type { TenantIndex } from './tenant-index.ts';

export interface SplitInput {
  readonly engine: Engine;
  readonly shape: Shape;
  readonly index: TenantIndex;
  readonly folders: TenantFolders;
  /** `ownedRows`, by the parents as they are now. */
  readonly own: (rows: string) => string;
}

export interface SplitChanges {
  /** A query for the new index. Absent where the old one stands. */
  readonly index?: string;
  /** A query for each folder's increment: the shape's `fileColumns`, and `_luge_folder`. */
  readonly increments?: string;
  /** The folders whose rows have changed in a way that only comparing them will tell. */
  readonly toCompare: readonly string[];
}

/**
 * Goes on from the index `before` through `changed`, the rows of the increments since, if there were any. Children
 * are looked at again where `parentsChanged`, although they did not change themselves.
 */
export async function splitIncrements(
  input: SplitInput,
  before: string,
  changed: string | undefined,
  parentsChanged: boolean,
): Promise<SplitChanges> {
  const { engine, shape, index, folders, own } = input;
  const { keyed } = methods[shape.method];
  const others = keyed && changed ? matching(before, 'ANTI', changed, shape.key) : before;
  const { kept, toCompare, hasMoves } = parentsChanged
    ? await followParents(input, others)
    : { kept: others, toCompare: [], hasMoves: false };
  if (!changed) return { index: hasMoves ? kept : undefined, toCompare };

  const present = `SELECT ${nameList(shape.columns)} FROM (${changed}) ${keyed ? `WHERE NOT ${identifier(deleteMark.name)}` : ''}`;
  const written = await materialize(engine, own(present));
  const added = `SELECT ${index.names} FROM (${written})`;
  if (!keyed) return { index: `${kept} UNION ${added}`, increments: folders.assign(written), toCompare };

  const replaced = await materialize(engine, matching(before, 'SEMI', changed, shape.key));
  const isSame = !hasMoves && (await engine.count(differing(added, replaced))) === 0;
  // A row that moves between two tenants of one folder stays there.
  const key = [...shape.key, '_luge_folder'];
  const gone = matching(folders.assign(replaced), 'ANTI', folders.assign(written), key);
  const columns = [
    ...shape.columns,
    { name: '_luge_folder', type: { kind: 'integer', bits: 32 }, sourceType: '' } as const,
  ];
  return {
    index: isSame ? undefined : `${kept} UNION ALL ${added}`,
    increments: incrementOf(folders.assign(written), gone, { ...shape, columns, key }),
    toCompare,
  };
}

/** The rows that only one of two indexes has. */
export function differing(a: string, b: string): string {
  return `((${a}) EXCEPT (${b})) UNION ALL ((${b}) EXCEPT (${a}))`;
}

async function followParents(
  { engine, index, folders, own }: SplitInput,
  rows: string,
): Promise<{ kept: string; toCompare: string[]; hasMoves: boolean }> {
  const now = own(`SELECT * RENAME (_luge_tenant AS _luge_before) FROM (${rows})`);
  const affected = await materialize(
    engine,
    `SELECT DISTINCT unnest([_luge_before, _luge_tenant]) AS _luge_tenant FROM (${now}) WHERE _luge_before IS DISTINCT FROM _luge_tenant`,
  );
  if ((await engine.count(affected)) === 0) return { kept: rows, toCompare: [], hasMoves: false };
  return {
    kept: `SELECT ${index.names} FROM (${now})`,
    toCompare: await folders.taking(affected),
    hasMoves: true,
  };
}
