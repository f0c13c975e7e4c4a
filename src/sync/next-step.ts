import {
  columnChanges,
  describeChanges,
  replacedColumns,
  type ColumnChange,
} from '../core/column-changes.ts';
import { methods } from '../core/method.ts';
import type { VersionReason } from '../core/version-reason.ts';
import type { Manifest, Shape } from '../log/manifest.ts';
import type { SharedTable } from '../settings/shared-table.ts';

export type SyncStep =
  /** The whole table, delivered unless it is empty and always was. */
  | { readonly kind: 'first' }
  /** The whole table, delivered if its content changed. */
  | { readonly kind: 'refresh' }
  | { readonly kind: 'increment'; readonly notice?: string }
  | { readonly kind: 'backfill'; readonly reason: VersionReason };

/** How a table goes on from its log's last entry, given the shape that its files would now have. */
export function nextStep(
  last: Manifest | undefined,
  shape: Shape,
  policy: SharedTable['onSchemaChange'],
  returning: readonly string[],
): SyncStep {
  if (!last?.version) return { kind: 'first' };
  if (last.shape.settings !== shape.settings) return { kind: 'backfill', reason: settingsChanged };
  const { increments } = methods[shape.method];
  const replaced = [...replacedColumns(last.shape, shape), ...returning].map((name): ColumnChange => ({
    kind: 'retyped',
    message: `"${name}" is now another column`,
  }));
  const changes = [...columnChanges(last.shape.columns, shape.columns), ...replaced];
  if (changes.length === 0) return { kind: increments === 'none' ? 'refresh' : 'increment' };

  // The window is remembered by row hash, so its rows cannot be recognised once they have lost a column.
  const breaking = increments === 'window' ? ['retyped', 'dropped'] : ['retyped'];
  const canContinue = increments !== 'none' && !changes.some((change) => breaking.includes(change.kind));
  const message = describeChanges(changes);
  return policy === 'continue' && canContinue
    ? { kind: 'increment', notice: message }
    : { kind: 'backfill', reason: { kind: 'columns-changed', message } };
}

/** Why a log's first version begins, above the `highest` that the folder held before. */
export function firstReason(highest: number): VersionReason {
  return highest > 0
    ? { kind: 'adopted', message: `Luge took the folder over after version ${highest}.` }
    : { kind: 'first', message: 'The first delivery.' };
}

export const settingsChanged: VersionReason = {
  kind: 'settings-changed',
  message: "The table's settings changed.",
};
export const contentChanged: VersionReason = {
  kind: 'content-changed',
  message: "The table's content changed.",
};
