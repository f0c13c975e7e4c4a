import type { HighMark, ReadPlan, RowReader, Window } from '../connectors/source.ts';
import { isTime, type Column } from '../core/column.ts';
import { methods } from '../core/method.ts';
import { parseDuration } from '../core/quantities.ts';
import { comparable, cursorValue, mayBeHighest, highestFirst } from '../engine/cursor-sql.ts';
import type { Engine } from '../engine/engine.ts';
import { identifier, nameList, sqlType } from '../engine/sql.ts';
import type { WrittenFile } from '../engine/write-parquet.ts';
import { decode } from '../log/formats/decode.ts';
import { cursorColumns, type Manifest, type Shape, type WindowMarks } from '../log/manifest.ts';

/** The window that these marks describe. A composite cursor's window goes by its first column. */
export function windowOf(
  { settings, cursor: [column] }: ReadPlan,
  marks: WindowMarks = {},
): Window | undefined {
  return column && methods[settings.method].increments === 'window' ? { column, low: marks.low } : undefined;
}

export interface PlacedMarks {
  readonly marks: WindowMarks;
  /** Whether the source's highest cursor is lower than it was, and the marks have come down with it. */
  readonly hasFallen: boolean;
}

/** How many syncs the low mark waits for a transaction. One that stays open longer is left to the audit. */
const mostWaits = 3;

/**
 * Places the next window, before the snapshot is taken. The low mark rises to a value once every transaction that
 * was open when that value was seen has ended, so that the snapshot holds all rows below it.
 */
export async function nextMarks(
  engine: Engine,
  source: RowReader,
  plan: ReadPlan,
  window: Window,
  { pending, overdue = [], high: lastHigh }: WindowMarks = {},
): Promise<PlacedMarks> {
  const { column } = window;
  const waitingFor = [...(pending?.waitsFor ?? []), ...overdue];
  const ask = (low?: string): Promise<HighMark> =>
    source.highMark({ plan, window: { column, low }, waitingFor }, engine.job);
  engine.job.report({ step: 'finding the highest cursor' });
  let high = await ask(window.low);
  const hasFallen =
    high.value === undefined
      ? (window.low ?? lastHigh) !== undefined
      : await isBelow(engine, column, high.value, lastHigh);
  if (hasFallen && high.value === undefined) high = await ask();

  const isOpen = (id: string): boolean => high.stillOpen.includes(id);
  const waits = (pending?.waits ?? 0) + 1;
  const waiting =
    !hasFallen && pending?.waitsFor.some(isOpen) && waits < mostWaits ? { ...pending, waits } : undefined;
  const settled = hasFallen ? undefined : waiting ? window.low : (pending?.low ?? window.low);
  const candidate = await lessLookback(engine, column, high.value, plan.settings.lookback, settled);
  const passed = (waiting ? overdue : waitingFor).filter(isOpen);
  const open = high.open.filter((id) => !passed.includes(id));
  const placed = (marks: WindowMarks, ids: readonly string[]): PlacedMarks => ({
    marks: { ...marks, high: high.value, overdue: ids.length > 0 ? ids : undefined },
    hasFallen,
  });
  if (candidate === undefined) return placed({ low: settled, pending: waiting }, passed);
  // With no low mark the window would be the whole table, so the first is placed at once.
  if (settled === undefined || (open.length === 0 && !waiting))
    return placed({ low: candidate }, [...passed, ...open]);
  return placed({ low: settled, pending: waiting ?? { low: candidate, waitsFor: open } }, passed);
}

async function isBelow(engine: Engine, column: Column, value: string, other = value): Promise<boolean> {
  if (value === other) return false;
  const [a, b] = [value, other].map((text) => comparable(cursorValue(text, column), column));
  return (await engine.text(`SELECT ${a} < ${b}`)) === 'true';
}

/** The high mark less the lookback, if that is above `floor`. */
async function lessLookback(
  engine: Engine,
  column: Column,
  high: string | undefined,
  lookback: string | number = isTime(column.type) ? '5m' : 0,
  floor?: string,
): Promise<string | undefined> {
  if (high === undefined) return undefined;
  const value = cursorValue(high, column);
  const lowered =
    lookback === 0 ? value : `TRY((${subtract(value, column, lookback)})::${sqlType(column.type)})`;
  const rises =
    floor === undefined
      ? 'true'
      : `${comparable('low', column)} > ${comparable(cursorValue(floor, column), column)}`;
  return engine.text(`SELECT low FROM (SELECT ${lowered} AS low) WHERE ${rises}`);
}

/** Where the arithmetic rounds, it rounds down. */
function subtract(value: string, { type }: Column, lookback: string | number): string {
  if (typeof lookback === 'string') {
    const rounding = type.kind === 'timestamp' && type.unit === 'ns' ? 1 : 0;
    return `${value} - to_microseconds(${parseDuration(lookback) * 1000 + rounding})`;
  }
  if (type.kind === 'float') return `${value} - ${lookback}`;
  return `floor(${value}::DECIMAL(38,9))::HUGEINT - ${BigInt(Math.ceil(lookback))}`;
}

/** The highest cursor among these rows and `highest`. */
export async function highestCursor(
  engine: Engine,
  cursor: readonly Column[],
  rows: string,
  highest: Manifest['cursor'],
): Promise<Manifest['cursor']> {
  const [first] = cursor;
  if (!first) return undefined;
  const soFar =
    highest &&
    `UNION ALL SELECT ${cursor.map((column, index) => cursorValue(highest[index] ?? null, column)).join(', ')}`;
  const [top] = await engine.all<{ texts: (string | null)[] }>(
    `SELECT [${cursor.map(({ name }) => `${identifier(name)}::VARCHAR`).join(', ')}] AS texts FROM (
       SELECT * FROM (SELECT ${nameList(cursor)} FROM (${rows}) WHERE ${mayBeHighest(first)} ${soFar ?? ''})
       ORDER BY ${highestFirst(cursor)} LIMIT 1
     )`,
  );
  return top?.texts;
}

export async function higherCursor(
  engine: Engine,
  cursor: readonly Column[],
  one: Manifest['cursor'],
  other: Manifest['cursor'],
): Promise<Manifest['cursor']> {
  if (!one || !other) return one ?? other;
  const values = cursor.map(
    (column, index) => `${cursorValue(other[index] ?? null, column)} AS ${identifier(column.name)}`,
  );
  return highestCursor(engine, cursor, `SELECT ${values.join(', ')}`, one);
}

/** `highestCursor` of a query that has just been written to `files`, from whichever is the quicker to read. */
export function highestWritten(
  engine: Engine,
  shape: Shape,
  files: readonly WrittenFile[],
  query: string,
  highest: Manifest['cursor'],
): Promise<Manifest['cursor']> {
  const columns = cursorColumns(shape);
  const rows = shape.format.type === 'parquet' ? decode(files, columns, shape.format) : query;
  return highestCursor(engine, columns, rows, highest);
}
