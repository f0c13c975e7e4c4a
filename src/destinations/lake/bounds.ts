// Readers skip a file by its bounds, so a wrong one loses rows unseen. Where one is in doubt it is left out.
import { isTime, type ColumnType } from '../../core/column.ts';
import { identifier } from '../../engine/sql.ts';
import type { LeafStatistics } from '../../engine/write-parquet.ts';
import type { ColumnBounds, LakeFile } from './lake-version.ts';
import type { LakeField } from './schema.ts';

export type Statistics = ReadonlyMap<string, LeafStatistics>;

/** Longer text is cut to this many characters. */
export const longestText = 64;

export function boundsOf(fields: readonly LakeField[], statistics: Statistics): LakeFile['bounds'] {
  const entries = fields.flatMap(({ id, name, type, children }) => {
    const found = statistics.get(identifier(name));
    if (children) return [];
    // A column with no entry is taken for one that the file lacks.
    if (found?.null_count === undefined) throw new Error(`DuckDB counted no NULLs of the column "${name}".`);
    return [[id, columnBounds(type, found)] as const];
  });
  return Object.fromEntries(entries);
}

/** The columns with a date or time that some reader refuses or misreads: one that is infinite, or not of the years 1 to 9999. */
export function withOddTimes(fields: readonly LakeField[], statistics: Statistics): string[] {
  const isOdd = ({ name, type, children }: LakeField, above: readonly string[]): boolean => {
    const path = [...above, identifier(name)];
    if (children) return children.some((child) => isOdd(child, path));
    const { min, max } = statistics.get(path.join('.')) ?? {};
    return (
      isTime(type) && [min, max].some((text) => text !== undefined && !/^\d{4}-\d\d-\d\d($| \d)/.test(text))
    );
  };
  return fields.filter((field) => isOdd(field, [])).map(({ name }) => name);
}

/** A date's or a timestamp's bound, as microseconds from 1970. */
export function microsecondsOf(text: string): bigint {
  const [, day, clock = '00:00:00', fraction = ''] = /^([\d-]{10})(?: ([\d:]{8})(?:\.(\d+))?)?/.exec(text)!;
  return BigInt(Date.parse(`${day}T${clock}Z`)) * 1000n + BigInt(fraction.padEnd(6, '0'));
}

/** A float's bound, as the double that equals it. A zero stands for both, which some readers put in order. */
export function floatOf(text: string, bits: number, side: 'min' | 'max'): number {
  const value = Number(text.replace('inf', 'Infinity'));
  if (value === 0) return side === 'min' ? -0 : 0;
  return bits === 32 ? Math.fround(value) : value;
}

function columnBounds(type: ColumnType, { min, max, null_count, nan_count }: LeafStatistics): ColumnBounds {
  const counts = { nulls: Number(null_count), ...(nan_count !== undefined && { nans: Number(nan_count) }) };
  // Some readers take NaN for the greatest number, and others for none.
  const mayHaveNan = type.kind === 'float' && counts.nans !== 0;
  if (min === undefined || max === undefined || mayHaveNan || type.kind === 'binary') return counts;
  if (type.kind !== 'text') return { min, max, ...counts };
  const above = textAbove(max);
  return above === undefined
    ? counts
    : { min: [...min].slice(0, longestText).join(''), max: above, ...counts };
}

/** The text, or a short one that sorts above it. Undefined if there is none. */
function textAbove(text: string): string | undefined {
  const characters = [...text];
  if (characters.length <= longestText) return text;
  // After these, UTF-8 and UTF-16 do not put the same character next.
  const ends = [0xd7ff, 0xffff, 0x10ffff];
  const last = characters
    .slice(0, longestText)
    .findLastIndex((character) => !ends.includes(character.codePointAt(0)!));
  return last < 0
    ? undefined
    : characters.slice(0, last).join('') + String.fromCodePoint(characters[last]!.codePointAt(0)! + 1);
}
