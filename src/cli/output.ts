import { styleText } from 'node:util';
import type { Failure } from '../core/errors.ts';
import { firstNames } from '../core/names.ts';

type Tone = 'bold' | 'dim' | 'green' | 'yellow' | 'red';

export function paint(tone: Tone, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  return stream.isTTY && stream.hasColors() ? styleText(tone, text) : text;
}

/** Shows control characters in names and values, rather than letting them drive the terminal. */
export function visible(text: string): string {
  return text.replace(/\p{Cc}/gu, (character) =>
    JSON.stringify(character)
      .slice(1, -1)
      .replace(/\p{Cc}/u, '?'),
  );
}

export function print(...lines: string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.join('\n')}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, undefined, 2));
}

export function printFailure({ message, hint }: Failure, subject?: string): void {
  const lines = `${subject ? `${subject}: ` : ''}${message}`.split('\n').map(visible);
  process.stderr.write(
    `${paint('red', 'error', process.stderr)} ${lines.join('\n      ')}\n      ${visible(hint)}\n`,
  );
}

export function warningLine(message: string): string {
  return `${paint('yellow', 'warning')} ${visible(message)}`;
}

/** Lines with their cells in columns. `style` may colour a cell once it has been padded. */
export function tabulate(
  rows: readonly (readonly string[])[],
  style: (cell: string, row: number, column: number) => string = (cell) => cell,
): string[] {
  const shown = rows.map((row) => row.map(visible));
  const widths = (shown[0] ?? []).map((_, column) =>
    Math.max(...shown.map((row) => row[column]?.length ?? 0)),
  );
  return shown.map((cells, row) =>
    cells
      .map((cell, column) =>
        style(column < cells.length - 1 ? cell.padEnd(widths[column] ?? 0) : cell, row, column),
      )
      .join('  ')
      .trimEnd(),
  );
}

/** Names that share a failure, so that a wrong password is told once and not for every table. */
export function groupFailures(
  failed: readonly { subject: string; failure: Failure }[],
): { subject: string; failure: Failure }[] {
  const groups = new Map<string, { subjects: string[]; failure: Failure }>();
  for (const { subject, failure } of failed) {
    const group = groups.get(failure.message) ?? { subjects: [], failure };
    group.subjects.push(subject);
    groups.set(failure.message, group);
  }
  return [...groups.values()].map(({ subjects, failure }) => ({ subject: firstNames(subjects), failure }));
}
