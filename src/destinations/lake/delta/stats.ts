// A file's bounds, as the JSON that Delta's readers take. It is joined as text, as JavaScript would round its numbers.
import type { ColumnType } from '../../../core/column.ts';
import { floatOf, microsecondsOf } from '../bounds.ts';
import type { LakeFile } from '../lake-version.ts';
import type { LakeField } from '../schema.ts';

type Side = 'min' | 'max';

/** Delta's readers skip no file by a column of these types. */
const unordered = ['boolean', 'binary'];

/**
 * `deltalake` takes a missing bound for NULL, and then finds none of the file's rows through a filter on that column.
 * So a file has bounds for every column that has a value, or else for none.
 */
export function deltaStats(fields: readonly LakeField[], rows: number, bounds: LakeFile['bounds']): string {
  const columns = fields.flatMap(({ id, name, type }) => (bounds[id] ? { name, type, ...bounds[id] } : []));
  const ordered = columns.filter(({ type, nulls }) => nulls < rows && !unordered.includes(type.kind));
  const [minValues, maxValues] = (['min', 'max'] as const).map((side) =>
    objectJson(
      ordered.map(({ name, type, [side]: text }) => [
        name,
        text === undefined ? text : boundJson(text, type, side),
      ]),
    ),
  );
  return objectJson(
    Object.entries({
      numRecords: String(rows),
      ...(minValues && maxValues && { minValues, maxValues }),
      nullCount: objectJson(columns.map(({ name, nulls }) => [name, String(nulls)])),
    }),
  )!;
}

/** Those of the files that lack a column, each with it counted as all NULL. `deltalake` would miss those NULLs otherwise. */
export function recountedFor(fields: readonly LakeField[], files: readonly LakeFile[]): LakeFile[] {
  return files.flatMap((file) => {
    const lacking = fields.filter(({ id, children }) => !children && !file.bounds[id]);
    if (lacking.length === 0) return [];
    const bounds = {
      ...file.bounds,
      ...Object.fromEntries(lacking.map(({ id }) => [id, { nulls: file.rows }])),
    };
    return { ...file, bounds, stats: deltaStats(fields, file.rows, bounds) };
  });
}

/** Undefined if one of the values is. */
function objectJson(entries: readonly (readonly [string, string | undefined])[]): string | undefined {
  if (entries.some(([, json]) => json === undefined)) return undefined;
  return `{${entries.map(([name, json]) => `${JSON.stringify(name)}:${json}`).join()}}`;
}

function boundJson(text: string, type: ColumnType, side: Side): string | undefined {
  switch (type.kind) {
    case 'integer':
      // The SQL of `deltalake` fails on a table whose bounds span all 64 bits.
      return BigInt(text) === -(2n ** 63n) ? undefined : text;
    case 'decimal':
      return text.replace(/^(-?)\./, '$10.');
    case 'float': {
      const value = floatOf(text, type.bits, side);
      return Object.is(value, -0) ? '-0.0' : Number.isFinite(value) ? String(value) : `"${value}"`;
    }
    case 'text':
    case 'date':
      return JSON.stringify(text);
    case 'timestamp':
      return inMilliseconds(text, side).replace('Z', '');
    case 'timestamptz':
      return inMilliseconds(text, side);
    default:
      return undefined;
  }
}

/** Delta has these in milliseconds, so each is rounded outwards, but not into the year 10000. */
function inMilliseconds(text: string, side: Side): string {
  const microseconds = microsecondsOf(text) + (side === 'max' ? 999n : 0n);
  const floored = (microseconds - (((microseconds % 1000n) + 1000n) % 1000n)) / 1000n;
  const time = new Date(Number(floored)).toISOString();
  return time.startsWith('+') ? '"9999-12-31T23:59:59.999999Z"' : `"${time}"`;
}
