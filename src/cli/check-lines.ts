import type { Check } from '../core/finding.ts';
import { firstLines } from '../core/first-lines.ts';
import { formatCount } from '../core/quantities.ts';
import { paint, print, tabulate, visible } from './output.ts';

const tones = { ok: 'green', warning: 'yellow', error: 'red' } as const;

/** Past this many findings about destinations, those that passed are only counted. */
const mostListed = 300;

export function printChecks(heading: string, checks: readonly Check[]): void {
  const isOfDestination = ({ subject }: Check): boolean => subject.startsWith('destination ');
  const isLong = checks.filter(isOfDestination).length > mostListed;
  const listed = checks.filter((check) => !isLong || check.level !== 'ok' || !isOfDestination(check));
  const passed = ['ok', 'destinations', `${formatCount(checks.length - listed.length, 'check')} passed.`];
  const rows = listed.flatMap(({ level, subject, message, hint }) => [
    [level, subject, message],
    ...(hint ? [['', '', hint]] : []),
  ]);
  const lines = tabulate(isLong ? [passed, ...rows] : rows, (cell, _, column) =>
    column === 0 && cell.trim() ? paint(tones[cell.trim() as keyof typeof tones], cell) : cell,
  );
  print(
    paint('bold', visible(heading)),
    ...(isLong ? firstLines(lines, mostListed) : lines).map((line) => `  ${line}`),
  );
}

export function exitCodeFor(checked: readonly { readonly findings: readonly Check[] }[]): number {
  return checked.some(({ findings }) => findings.some(({ level }) => level === 'error')) ? 1 : 0;
}
