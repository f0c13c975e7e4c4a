import { columnChanges, describeChanges } from '../../core/column-changes.ts';
import { deleteMark } from '../../core/column.ts';
import { isLugeError } from '../../core/errors.ts';
import { methods } from '../../core/method.ts';
import type { VersionReason } from '../../core/version-reason.ts';
import type { Engine } from '../../engine/engine.ts';
import { identifier } from '../../engine/sql.ts';
import { forNewVersion } from '../../log/formats/version-types.ts';
import { incrementsBetween } from '../../log/log-range.ts';
import type { Manifest, Shape } from '../../log/manifest.ts';
import { readEntry, requireLogEnd } from '../../log/read-log.ts';
import { sameSettings } from '../../settings/changes.ts';
import { folderFormatOf } from '../../settings/destination.ts';
import { sizesSuit } from '../../settings/format.ts';
import { difference } from '../../sync/difference.ts';
import { contentChanged, settingsChanged } from '../../sync/next-step.ts';
import { changesOf } from '../filter/changes.ts';
import { findDelivery } from '../delivery-digest.ts';
import type { Recipient } from './recipient.ts';
import { inTurn } from '../turns.ts';

/** What a recipient gets next. */
export interface RelayBatch {
  /** The entry of the share's log that it brings them up to. */
  readonly to: Manifest;
  /** Present for a snapshot. */
  readonly begins?: VersionReason;
  /** A query with their files' columns, or a delivery of the share's whose files they get as they are. */
  readonly content: string | Manifest;
}

/** What a recipient has, and the entry of the share's log that they should be brought up to. */
export interface Backlog {
  readonly recipient: Recipient;
  /** The last entry of their own log. */
  readonly last?: Manifest;
  /** The digest of the share's delivery that they have reached. */
  readonly followed?: string;
  /** The share's last complete entry, and their shape at it. */
  readonly head: Manifest;
  readonly shape: Shape;
  readonly isBackfill: boolean;
}

const reasons = {
  first: { kind: 'first', message: 'The first delivery.' },
  requested: { kind: 'requested', message: 'A backfill was requested.' },
  settings: settingsChanged,
  lost: { kind: 'history-lost', message: 'The sender could not go on from the last delivery.' },
  content: contentChanged,
} as const;

export async function nextRelayBatch(engine: Engine, backlog: Backlog): Promise<RelayBatch> {
  const { recipient, last, followed, head, shape } = backlog;
  const snapshot = (reason: VersionReason): Promise<RelayBatch> =>
    snapshotOf(engine, backlog, last?.version ? reason : reasons.first);
  if (backlog.isBackfill) return snapshot(reasons.requested);
  if (last?.shape.settings !== shape.settings) return snapshot(reasons.settings);
  const from = followed === undefined ? undefined : await findDelivery(recipient.source, head, followed);
  if (!from) return snapshot(reasons.lost);

  try {
    const batch = await incrementFrom(engine, backlog, from, last.shape);
    // Until their first row they have no version that an increment could add to.
    const isFirst =
      batch &&
      !last.version &&
      (typeof batch.content !== 'string' || (await engine.count(batch.content)) > 0);
    if (batch && !isFirst) return batch;
  } catch (error) {
    const isSuperseded = from.version?.number !== head.version?.number;
    if (!isSuperseded || !isLugeError(error, 'delivery-damaged')) throw error;
  }
  const changes = columnChanges(last.shape.columns, shape.columns);
  if (changes.length > 0) return snapshot({ kind: 'columns-changed', message: describeChanges(changes) });
  return snapshot((recipient.filter.contentSettings ? undefined : head.version?.reason) ?? reasons.content);
}

/** Undefined where only a new version can bring them up to date. */
async function incrementFrom(
  engine: Engine,
  backlog: Backlog,
  from: Manifest,
  before: Shape,
): Promise<RelayBatch | undefined> {
  const { recipient, head, shape } = backlog;
  const { filter, source: folder } = recipient;
  if (filter.getsOtherColumns(before.columns, from.shape, head.shape)) return undefined;
  const increments = await incrementsBetween(folder, from, head);
  if (increments) {
    const [next] = increments;
    const canCopy = next && canCopyFiles(recipient, next, shape);
    if (canCopy && from.version?.number === head.version?.number) return { to: next, content: next };
    return { to: head, content: await changesOf(engine, filter, { folder, from, increments, to: head }) };
  }
  // The share's new version may be about rows or columns that are not theirs, so theirs are compared.
  if (!filter.contentSettings || columnChanges(before.columns, shape.columns).length > 0) return undefined;
  const [was, is] = [await filter.state(engine, folder, from), await filter.state(engine, folder, head)];
  const content = await inTurn(recipient, 'comparing versions', engine.job, () =>
    difference(engine, was, is, shape),
  );
  return content === undefined ? undefined : { to: head, content };
}

async function snapshotOf(
  engine: Engine,
  { recipient, head, shape }: Backlog,
  begins: VersionReason,
): Promise<RelayBatch> {
  const { filter, source } = recipient;
  // A log that was cut short would take them back to older rows.
  await requireLogEnd(source, head);
  const latest = head.latest && (await readEntry(source, head.latest.entry));
  const theirs = forNewVersion(shape, recipient.format(head));
  // The columns may have changed since, with no delivery.
  const isAsHead = latest?.delivery?.kind === 'snapshot' && sameSettings(latest.shape, head.shape);
  if (isAsHead && canCopyFiles(recipient, latest, theirs)) return { to: latest, begins, content: latest };
  const rows = await filter.state(engine, source, head);
  const marked = `SELECT *, false AS ${identifier(deleteMark.name)} FROM (${rows})`;
  return { to: head, begins, content: methods[head.shape.method].keyed ? marked : rows };
}

function canCopyFiles(recipient: Recipient, entry: Manifest, theirs: Shape): boolean {
  const { contentSettings, destination } = recipient.filter;
  const format = folderFormatOf(destination);
  const { successFiles } = entry.shape.format;
  if (contentSettings || !sameSettings({ ...theirs.format, successFiles }, entry.shape.format)) return false;
  return !format || sizesSuit(format, entry.delivery?.files ?? []);
}
