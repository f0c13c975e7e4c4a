// DuckDB notes no bounds for a column of which one row group is all NULL, or has long text that it cannot cut.
import { isTime } from '../../core/column.ts';
import type { Engine } from '../../engine/engine.ts';
import { identifier, literal, readParquet } from '../../engine/sql.ts';
import type { LeafStatistics } from '../../engine/write-parquet.ts';
import { longestText, type Statistics } from './bounds.ts';
import type { LakeField } from './schema.ts';

interface Leaf extends Pick<LakeField, 'type'> {
  readonly path: string;
  /** A query for each `value` of it. */
  readonly values: string;
}

/** Reads from the file the bounds that its statistics lack: those of its columns, and of dates and times at any depth. */
export async function withAllBounds<File extends { readonly file: string; readonly statistics: Statistics }>(
  engine: Engine,
  written: File,
  fields: readonly LakeField[],
): Promise<File> {
  const statistics = new Map(written.statistics);
  const leaves = fields.flatMap((field) => {
    const name = identifier(field.name);
    const own = leavesOf(field, name, `SELECT ${name} AS value FROM ${readParquet([written.file])}`);
    return own.filter(({ type }) => (field.children ? isTime(type) : type.kind !== 'binary'));
  });
  for (const { path, type, values } of leaves) {
    const noted = statistics.get(path);
    if (!lacksBounds(noted)) continue;
    // One character more than a bound has shows that the text goes on.
    const value = type.kind === 'text' ? `left(value, ${longestText + 1})` : 'value';
    const [found] = await engine.all<LeafStatistics>(
      `SELECT min(${value})::VARCHAR AS min, max(${value})::VARCHAR AS max FROM (${values}) HAVING count(value) > 0`,
    );
    statistics.set(path, { ...noted, ...found });
  }
  return { ...written, statistics };
}

/** Bounds beside a NaN would not be used. */
function lacksBounds({ min, max, null_count, num_values, nan_count = '0' }: LeafStatistics = {}): boolean {
  const isAllNull = null_count !== undefined && null_count === num_values;
  return (min === undefined || max === undefined) && !isAllNull && nan_count === '0';
}

function leavesOf({ type, children }: LakeField, path: string, values: string): Leaf[] {
  if (!children) return [{ type, path, values }];
  return children.flatMap((child) => {
    const inner =
      type.kind === 'struct'
        ? `struct_extract(value, ${literal(child.name)})`
        : `unnest(${type.kind === 'map' ? `map_${child.name}s(value)` : 'value'})`;
    return leavesOf(child, `${path}.${identifier(child.name)}`, `SELECT ${inner} AS value FROM (${values})`);
  });
}
