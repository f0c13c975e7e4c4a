import { deleteMark } from '../../core/column.ts';
import { methods, fileColumns } from '../../core/method.ts';
import type { Engine } from '../../engine/engine.ts';
import { materialize } from '../../engine/materialize.ts';
import { identifier, nameList, noRows } from '../../engine/sql.ts';
import type { LogRange } from '../../log/log-range.ts';
import { changedRows } from '../../log/read/delivered-rows.ts';
import { incrementOf, matching } from '../../sync/difference.ts';
import { DeliveredKeys, hashColumn } from './delivered-keys.ts';
import type { DestinationFilter } from './destination-filter.ts';

/**
 * A query for one increment that takes a destination through a range of the log, with the `fileColumns` of its shape.
 * A row that leaves the filter becomes a delete, and a key that the destination does not hold is never named.
 * `mayRepeat` allows rows that the destination already has unchanged, which spares looking up what it has.
 */
export async function changesOf(
  engine: Engine,
  filter: DestinationFilter,
  range: LogRange,
  { mayRepeat = false } = {},
): Promise<string> {
  const { shape } = range.to;
  if (range.increments.length === 0) return noRows(fileColumns(filter.shape(shape)));
  const passesWhere = await filter.condition(engine, shape);
  const changed = await changedRows(engine, range.folder, range.increments, shape);
  if (!methods[shape.method].keyed)
    return filter.masked(`SELECT * FROM (${changed}) WHERE ${passesWhere}`, shape);

  // A change to a withheld column, unless it moves a cursor, leaves the destination's row as it was.
  const mayHideChanges = !mayRepeat && filter.sentColumns(shape).length < shape.columns.length;
  if (!filter.hasWhere && !mayHideChanges) return filter.masked(changed, shape, [deleteMark]);

  const sent = { ...shape, columns: filter.sentColumns(shape) };
  const deliveredKeys = new DeliveredKeys(engine, filter, range.to);
  const held = await deliveredKeys.before(range, passesWhere);
  const theirs = await materialize(
    engine,
    `SELECT ${nameList(sent.columns)}, ${deliveredKeys.hash} AS _luge_hash FROM (${changed})
     WHERE NOT ${identifier(deleteMark.name)} AND ${passesWhere}`,
    [...sent.columns, hashColumn],
  );
  const replaced = await materialize(
    engine,
    matching(held.rows, 'SEMI', changed, shape.key),
    deliveredKeys.columns,
  );
  const deleted = matching(replaced, 'ANTI', theirs, shape.key);
  await deliveredKeys.save(held, theirs, deleted);

  const different = `SELECT * FROM (${theirs}) ANTI JOIN (${replaced}) USING (_luge_hash)`;
  return filter.masked(incrementOf(different, deleted, sent), shape, [deleteMark]);
}
