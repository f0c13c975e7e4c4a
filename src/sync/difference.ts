import { deleteMark } from '../core/column.ts';
import { methods } from '../core/method.ts';
import { haveSameRows } from '../engine/content-digest.ts';
import { highestFirst } from '../engine/cursor-sql.ts';
import type { Engine } from '../engine/engine.ts';
import { materialize } from '../engine/materialize.ts';
import { withExactNumerics } from '../engine/row-hash.ts';
import { identifier, nameList, noRows, sameValues, sqlType } from '../engine/sql.ts';
import { cursorColumns, type Shape } from '../log/manifest.ts';
import { seenIn, unseen } from './unseen.ts';

/** A query for the increment that turns one state of a table into another. Undefined where that takes a new version. */
export async function difference(
  engine: Engine,
  before: string,
  after: string,
  shape: Shape,
): Promise<string | undefined> {
  const { columns, key } = shape;
  const { keyed, increments } = methods[shape.method];
  if (increments === 'none') {
    const same =
      (await engine.count(before)) === (await engine.count(after)) &&
      (await haveSameRows(engine, [before, after], columns));
    return same ? noRows(columns) : undefined;
  }

  const added = await materialize(engine, unseen(after, seenIn(before, withExactNumerics(columns)), keyed));
  if (!keyed) {
    const keepsAll =
      (await engine.count(before)) + (await engine.count(added)) === (await engine.count(after));
    return keepsAll ? added : undefined;
  }
  if (await lowersCursor(engine, before, added, shape)) return undefined;
  return materialize(engine, incrementOf(added, matching(before, 'ANTI', after, key), shape));
}

/** Rows to write, and rows to delete. A delete carries its key and its cursor, and no other value. */
export function incrementOf(written: string, deleted: string, { columns, key, cursor }: Shape): string {
  const kept = columns.map(({ name, type }) =>
    key.includes(name) || cursor.includes(name) ? identifier(name) : `NULL::${sqlType(type)}`,
  );
  return `SELECT ${nameList(columns)}, false AS ${identifier(deleteMark.name)} FROM (${written})
    UNION ALL SELECT ${kept.join(', ')}, true FROM (${deleted})`;
}

/** The rows whose key is (SEMI) or is not (ANTI) among those of `others`. */
export function matching(
  rows: string,
  join: 'SEMI' | 'ANTI',
  others: string,
  key: readonly string[],
): string {
  return `SELECT a.* FROM (${rows}) AS a ${join} JOIN (${others}) AS b ON ${sameValues('a', 'b', key)}`;
}

/** Whether a row replaces one that has a higher cursor. Readers that go by the highest cursor would ignore it. */
async function lowersCursor(engine: Engine, before: string, added: string, shape: Shape): Promise<boolean> {
  const cursor = cursorColumns(shape);
  if (cursor.length === 0) return false;
  const both = `SELECT *, true AS _luge_new FROM (${added})
    UNION ALL SELECT *, false FROM (${matching(before, 'SEMI', added, shape.key)})`;
  const rank = `row_number() OVER (PARTITION BY ${shape.key.map(identifier).join(', ')} ORDER BY ${highestFirst(cursor)}, _luge_new DESC)`;
  return (await engine.count(`SELECT 1 FROM (${both}) QUALIFY ${rank} > 1 AND _luge_new`)) > 0;
}
