// A file's bounds, as the JSON that Delta's readers take. It is joined as text, as JavaScript would round its numbers.
import type { ColumnType } from '../../../core/column.ts';
import { floatOf, microsecondsOf } from '../bounds.ts';
import type { LakeFile } from '../lake-version.ts';
import type { LakeField } from '../schema.ts';

type Side = 'min' | 'max';

export function deltaStats(fields: readonly LakeField[], rows: number, bounds: LakeFile['bounds']): string {
  const columns = fields.flatMap(({ id, name, type }) => {
    const own = bounds[id];
    if (!own) return [];
    const [min, max] = (['min', 'max'] as const).map((side) =>
      own[side] === undefined ? undefined : boundJson(own[side], type, side),
    );
    return { name, nulls: String(own.nulls), ...(min !== undefined && max !== undefined && { min, max }) };
  });
  const object = (part: Side | 'nulls'): string =>
    `{${columns.flatMap((column) => (column[part] === undefined ? [] : `${JSON.stringify(column.name)}:${column[part]}`)).join()}}`;
  return `{"numRecords":${rows},"minValues":${object('min')},"maxValues":${object('max')},"nullCount":${object('nulls')}}`;
}

function boundJson(text: string, type: ColumnType, side: Side): string | undefined {
  switch (type.kind) {
    case 'integer':
      return text;
    case 'decimal':
      return text.replace(/^(-?)\./, '$10.');
    case 'float': {
      const value = floatOf(text, type.bits, side);
      return Object.is(value, -0) ? '-0.0' : Number.isFinite(value) ? String(value) : undefined;
    }
    case 'text':
    case 'date':
      return JSON.stringify(text);
    case 'timestamp':
      return inMilliseconds(text, side)?.replace('Z', '');
    case 'timestamptz':
      return inMilliseconds(text, side);
    default:
      return undefined;
  }
}

/** Delta has these in milliseconds, so each is rounded outwards. */
function inMilliseconds(text: string, side: Side): string | undefined {
  const microseconds = microsecondsOf(text) + (side === 'max' ? 999n : 0n);
  const floored = (microseconds - (((microseconds % 1000n) + 1000n) % 1000n)) / 1000n;
  const time = new Date(Number(floored)).toISOString();
  return time.startsWith('+') ? undefined : `"${time}"`;
}
