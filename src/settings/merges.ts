// What `merge` and `history` may say, for validation, the docs and the console.
// The SQL that carries them out is in destinations/database/merge.
import type { Method } from '../core/method.ts';

export type StrategyName = 'full' | 'incremental' | 'direct' | 'append';
export type MergeName = 'auto' | StrategyName;
export type HistoryName = 'type2' | 'type1';

interface StrategyFacts {
  readonly title: string;
  readonly needs: readonly ('key' | 'cursor')[];
  readonly explanation: string;
  /** Which current rows it may remove: any that a batch lacks, those of the batch's keys, or none. */
  readonly removes: 'absent' | 'replaced' | 'none';
}

interface HistoryFacts {
  readonly title: string;
  readonly explanation: string;
  readonly experimental: boolean;
  /** Added to the name of the table that holds the rows. With one, the plain name is a view of the current rows. */
  readonly suffix: string;
}

export const strategies: Readonly<Record<StrategyName, StrategyFacts>> = {
  full: {
    title: 'Full merge',
    needs: [],
    explanation:
      'Makes the current rows equal the batch, by row hash and count. Rows that the batch lacks are removed.',
    removes: 'absent',
  },
  incremental: {
    title: 'Incremental merge',
    needs: ['key', 'cursor'],
    explanation:
      'Keeps the newest row for each key, by its cursor. A row is replaced when the incoming one is no older and differs.',
    removes: 'replaced',
  },
  direct: {
    title: 'Direct merge',
    needs: ['key'],
    explanation:
      'Takes each incoming row as the newest of its key, without comparing cursors. A batch with a repeated key fails.',
    removes: 'replaced',
  },
  append: {
    title: 'Append merge',
    needs: [],
    explanation:
      'Adds the rows whose hash the table does not have. It skips deletes, and never removes a row.',
    removes: 'none',
  },
};

export const histories: Readonly<Record<HistoryName, HistoryFacts>> = {
  type2: {
    title: 'History (type 2)',
    explanation:
      'Keeps every state of every row in <table>_history, with the times between which it held. <table> is a view of the current rows.',
    experimental: false,
    suffix: '_history',
  },
  type1: {
    title: 'Overwrite (type 1)',
    explanation:
      'Keeps only the current rows, in <table>. A changed row is overwritten, and a deleted one is gone.',
    experimental: true,
    suffix: '',
  },
};

/** `auto` as it is offered beside the strategies. */
export const auto: Pick<StrategyFacts, 'title' | 'needs' | 'explanation'> = {
  title: 'Auto',
  needs: [],
  explanation: 'Picks the strategy that suits the method, so that the current rows always equal "luge read".',
};

/** The strategy that `auto` stands for under each method. */
export const autoPicks: Readonly<Record<Method, { readonly strategy: StrategyName; readonly why: string }>> =
  {
    full: { strategy: 'full', why: 'Each delivery is the whole table, so a row that it lacks was deleted.' },
    diff: {
      strategy: 'direct',
      why: 'Each delivery holds the one change of each key that differs, so there is nothing to compare.',
    },
    append: {
      strategy: 'append',
      why: 'Each delivery holds only rows that are new, so it is inserted whole.',
    },
    'update-append': {
      strategy: 'incremental',
      why: 'Each delivery holds the newest row of each changed key, which stands whatever its cursor.',
    },
    'change-tracking': {
      strategy: 'direct',
      why: 'Each delivery holds the net change of each key, so there is nothing to compare.',
    },
  };

export const mergeNames = ['auto', ...Object.keys(strategies)] as [MergeName, ...MergeName[]];
export const historyNames = Object.keys(histories) as [HistoryName, ...HistoryName[]];

export function strategyNameFor(merge: MergeName, method: Method): StrategyName {
  return merge === 'auto' ? autoPicks[method].strategy : merge;
}

export function strategyFor(merge: MergeName, method: Method): StrategyFacts {
  return strategies[strategyNameFor(merge, method)];
}

/** Whether a batch that is the whole table removes the current rows that it lacks. */
export function removesAbsentRows({ merge, method }: { merge: MergeName; method: Method }): boolean {
  const { removes } = strategyFor(merge, method);
  return merge === 'auto' || removes === 'absent' || (removes === 'replaced' && method !== 'full');
}
