import type { SourceSamples } from '../connectors/samples.ts';
import { methods, type Method } from '../core/method.ts';
import type { HistoryName, MergeName } from '../settings/merges.ts';
import { loadedSamples } from './loaded-samples.ts';
import { ownColumns } from './sample-table.ts';
import { changedColumns, changedRows, firstRows, retypedColumn, type Stage } from './stages.ts';

/** The life of one table of samples. */
export interface Trial {
  readonly title: string;
  /** The table's settings, as `luge.yaml` would have them. */
  readonly settings: Readonly<Record<string, unknown>>;
  readonly isView?: true;
  readonly stages: readonly Stage[];
}

/** Each method on each route, and a view, which has routes of its own. */
export function sourceTrials({ groups, startTracking }: SourceSamples, offered: readonly Method[]): Trial[] {
  const tried = offered.filter((method) => methods[method].increments !== 'changes' || startTracking);
  const upTo = (last: number): SourceSamples['groups'][number]['samples'] =>
    groups.slice(0, last + 1).flatMap(({ samples }) => samples);
  const tables = groups.flatMap(({ title }, index) =>
    tried.map((method): Trial => {
      const isTracked = methods[method].increments === 'changes';
      const samples = upTo(index).filter(({ isUntracked }) => !(isTracked && isUntracked));
      return {
        title: `${title}, ${method}`,
        settings: settingsFor(method),
        stages: [firstRows(samples), changedRows, changedColumns],
      };
    }),
  );
  const views = (['full', 'update-append'] as const).map((method): Trial => ({
    title: `a view of every type, ${method}`,
    settings: settingsFor(method),
    isView: true,
    stages: [firstRows(upTo(groups.length)), changedRows],
  }));
  const all = upTo(groups.length);
  const hashable = all.filter(({ isHashedByWorker }) => !isHashedByWorker);
  const hashed: Trial = {
    title: 'types that the source hashes, diff',
    settings: settingsFor('diff'),
    stages: [firstRows(hashable), changedRows, changedColumns],
  };
  return [...tables, ...(hashable.length < all.length ? [hashed] : []), ...views];
}

/** The methods on which each way of merging has SQL of its own. `auto` on `full` is the strategy of that name. */
const mergedMethods: Record<MergeName, readonly Method[]> = {
  auto: ['append', 'update-append'],
  full: ['full'],
  incremental: ['update-append'],
  direct: ['update-append'],
  append: ['append'],
};

/** Each merge and each kind of schema change, under each of these history options. */
export function targetTrials(histories: readonly HistoryName[]): Trial[] {
  const first = firstRows(loadedSamples);
  const loading = (method: Method, choices: object): Trial['settings'] => ({
    ...settingsFor(method),
    ...(methods[method].keyed && { deleteFlag: ownColumns.deleteFlag }),
    ...choices,
  });
  return histories.flatMap((history) => [
    ...Object.entries(mergedMethods).flatMap(([merge, merged]) =>
      merged.map((method) => ({
        title: `${method}, merge ${merge}, ${history}`,
        settings: loading(method, { merge, history }),
        stages: [first, changedRows],
      })),
    ),
    {
      title: `schema changes, ${history}`,
      settings: loading('update-append', { history }),
      stages: [first, changedColumns, retypedColumn],
    },
  ]);
}

function settingsFor(method: Method): Trial['settings'] {
  return { method, ...Object.fromEntries(methods[method].needs.map((need) => [need, ownColumns[need]])) };
}
