import type { ErasureOutcome } from '../../../client/run-erasure.ts';
import type { ErasureReceipt } from '../../../core/erasure.ts';
import { firstNames } from '../../../core/names.ts';
import { formatCount } from '../../../core/quantities.ts';
import type { RowCount } from '../../../erasure/search-files.ts';
import type { Selection } from '../../../erasure/selection.ts';
import { describeScope } from '../../../scheduler/scope.ts';
import type { Share } from '../../../settings/share.ts';
import { groupFailures, print, printFailure, tabulate, visible, warningLine } from '../../output.ts';

const describeRows = (rows: RowCount): string =>
  rows === undefined ? 'not counted' : formatCount(rows, 'row');

export function intentLines(
  share: Share,
  selection: Selection,
  found: ReadonlyMap<string, RowCount>,
): string[] {
  const what =
    'tenant' in selection
      ? 'one tenant'
      : `${formatCount(selection.keys.length, 'key')} (${selection.columns.join(', ')})`;
  const destinations = Object.keys(share.destinations);
  return [
    visible(`This erases the rows of ${what}, with their past states. The share's folder has:`),
    ...tabulate(
      [...found].map(([table, rows]) => [`  ${describeScope(share.name, { table })}`, describeRows(rows)]),
    ),
    ...(destinations.length > 0 ? [visible(`They are also looked for in ${firstNames(destinations)}.`)] : []),
    'Each folder and lake that has any loses all its older versions. That cannot be undone.',
  ];
}

export function showOutcome(share: string, { receipt, failure, isUnfinished }: ErasureOutcome): void {
  if (receipt) print(...receiptLines(share, receipt));
  const left =
    receipt?.left.map((place) => ({ subject: describeScope(share, place), failure: place.failure })) ?? [];
  for (const { subject, failure: cause } of groupFailures(left)) printFailure(cause, subject);
  if (failure && !receipt?.left.some(({ isRetried }) => isRetried)) printFailure(failure);
  if (isUnfinished)
    print(
      warningLine(
        `It is not finished. A running worker goes on trying, and "luge erase ${share}" tries at once. Until then the share's store has the keys.`,
      ),
    );
}

export function exitCodeOf({ receipt, failure }: ErasureOutcome): number {
  return (failure ?? receipt?.left.length) ? 1 : 0;
}

function receiptLines(share: string, { id, at, erased, beyond }: ErasureReceipt): string[] {
  const rows = erased.map((place) => [
    `  ${describeScope(share, place)}`,
    describeRows(place.rows),
    place.place,
  ]);
  return [
    `Receipt ${id}, as of ${at}`,
    ...(rows.length > 0
      ? ['Erased from:', ...tabulate(rows)]
      : [warningLine('No such row was found. Check the key.')]),
    'Beyond reach:',
    ...beyond.map((line) => `  ${line}`),
  ];
}
