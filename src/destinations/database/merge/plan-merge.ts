import type { TargetColumn } from '../../../connectors/target-table.ts';
import type { Method } from '../../../core/method.ts';
import { removesAbsentRows, strategyNameFor, type MergeName } from '../../../settings/merges.ts';
import { keyMatch } from './key-match.ts';
import {
  batchColumns,
  digestOf,
  fieldList,
  reservedRow,
  type Merge,
  type Plan,
  type Strategy,
} from './merge.ts';
import { allOf, temporaryTable, type Planning } from './planning.ts';
import { strategyPlans } from './plans.ts';
import { addRows } from './strategies/append.ts';

/** What is known about a batch beyond its rows. */
export interface MergeContext {
  readonly merge: MergeName;
  readonly method: Method;
  /** Whether the batch is the whole table, and not an increment. */
  readonly whole: boolean;
  readonly tableIsEmpty: boolean;
  /** The names of the columns that were delivered last time. */
  readonly deliveredBefore: readonly string[];
}

/** The DML that merges a batch, to be run in one transaction. */
export function* planMerge(given: Merge, context: MergeContext): Planning<string[]> {
  const reduce = reduces(given, context);
  const reduced = reduce ? { ...given, batch: yield* reduce(given) } : given;
  const merge = { ...reduced, batch: yield* withDroppedValues(reduced, context) };
  const planned = planFor(context)(merge);
  return merge.history.plan(merge, 'arriving' in planned ? planned : yield* planned);
}

/** The step that leaves one row for a key, where the batch needs it. */
export function reduces(
  { oneRowPerKey }: Pick<Merge, 'oneRowPerKey'>,
  context: MergeContext,
): Strategy['reduce'] {
  return oneRowPerKey ? undefined : strategyPlans[strategyNameFor(context.merge, context.method)].reduce;
}

/** Whether the merge adds every row of the batch, and does no more. */
export function onlyAddsRows(merge: Pick<Merge, 'oneRowPerKey'>, context: MergeContext): boolean {
  return context.tableIsEmpty && context.whole && !reduces(merge, context);
}

/** Whether the table's current rows become just those of the batch. */
export function replacesAllRows(context: MergeContext): boolean {
  return !context.tableIsEmpty && context.whole && removesAbsentRows(context);
}

function planFor(context: MergeContext): Plan {
  const { plan, planUnderAuto = plan } = strategyPlans[strategyNameFor(context.merge, context.method)];
  if (context.tableIsEmpty) return addRows;
  if (replacesAllRows(context)) return strategyPlans.full.plan;
  return context.merge === 'auto' ? planUnderAuto : plan;
}

/**
 * Gives the batch the columns that are no longer delivered, each row with the values of the row that it
 * replaces: the one with its key, or with no key, one that it equals but for columns that have just appeared.
 */
function* withDroppedValues(merge: Merge, context: MergeContext): Planning<string> {
  const { dialect, history, table, batch, columns, dropped, key } = merge;
  if (dropped.length === 0) return batch;
  const own = fieldList(dialect, 's', batchColumns(merge));
  const shared = columns.filter(({ name }) => context.deliveredBefore.includes(name));
  const pairedBy = key.length > 0 ? key : shared.length < columns.length ? shared : [];
  if (pairedBy.length === 0) {
    const nulls = dropped.map(
      ({ name, type }) => `${dialect.cast({ sql: 'NULL', type }, type)} AS ${dialect.quote(name)}`,
    );
    return `(SELECT ${own}, ${nulls.join(', ')} FROM ${batch} AS s)`;
  }

  const candidates = allOf(
    key.length > 0 ? yield* hasKeyOfBatch(merge) : history.current(dialect, reservedRow),
  );
  const numbered = (row: string, kept: readonly TargetColumn[]): string => {
    const pair = digestOf(dialect, row, pairedBy);
    return `SELECT ${fieldList(dialect, row, kept)}, ${pair} AS _luge_pair, ROW_NUMBER() OVER (PARTITION BY ${pair} ORDER BY ${pair}) AS _luge_nth`;
  };
  return yield* temporaryTable(
    `SELECT ${own}, ${fieldList(dialect, 't', dropped)}
     FROM (${numbered('s', batchColumns(merge))} FROM ${batch} AS s) AS s
     LEFT JOIN (${numbered(reservedRow, dropped)} FROM ${table} AS ${reservedRow} WHERE ${candidates}) AS t
       ON t._luge_pair = s._luge_pair AND t._luge_nth = s._luge_nth`,
  );
}

/** The conditions under which `reservedRow` is the current row of one of the batch's keys. */
function* hasKeyOfBatch(merge: Merge): Planning<string[]> {
  const { sameKey, candidate } = yield* keyMatch(merge);
  const isInBatch = `EXISTS (SELECT 1 FROM ${merge.batch} AS s WHERE ${allOf(sameKey(reservedRow))})`;
  return [...candidate(reservedRow), isInBatch];
}
