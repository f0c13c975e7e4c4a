// What a lake table gets next: one delivery at a time, so that its versions are its history.
import { sameType, type Column } from '../../core/column.ts';
import { isLugeError } from '../../core/errors.ts';
import { methods } from '../../core/method.ts';
import type { Engine } from '../../engine/engine.ts';
import type { Manifest } from '../../log/manifest.ts';
import { readEntry, requireLogEnd } from '../../log/read-log.ts';
import { sameSettings } from '../../settings/changes.ts';
import { difference } from '../../sync/difference.ts';
import { deliveryDigest, findDelivery } from '../delivery-digest.ts';
import { changesOf } from '../filter/changes.ts';
import { inTurn } from '../turns.ts';
import type { LakeTable } from './lake-table.ts';
import type { LakePosition } from './lake-version.ts';

export interface LakeChange {
  /** The entry of the share's log that it brings the table up to. */
  readonly to: Manifest;
  readonly operation: 'replace' | 'merge' | 'append';
  /** A query with the columns that the destination gets, and for a merge the delete mark. */
  readonly rows: string;
}

/** Whether the table is as the share's entry `head` and the settings would have it. */
export function isCurrent(
  lake: LakeTable,
  position: LakePosition,
  followed: string,
  head: Manifest,
): boolean {
  return (
    followed === deliveryDigest(head) &&
    hasSameForm(position, lake.content(head, head, position.schema, undefined))
  );
}

/** Whether two differ in nothing but the delivery that they have reached. */
export function hasSameForm(
  ...sides: Pick<LakePosition, 'share' | 'settings' | 'source' | 'accepted' | 'key' | 'columns'>[]
): boolean {
  const [a, b] = sides.map(({ share, settings, source, accepted, key, columns }) => ({
    share,
    settings,
    source,
    accepted,
    key,
    columns,
  }));
  return sameSettings(a, b);
}

export async function wholeTable(
  engine: Engine,
  { filter, source }: LakeTable,
  to: Manifest,
): Promise<LakeChange> {
  return { to, operation: 'replace', rows: await filter.state(engine, source, to) };
}

/** The table as it is now, for one that cannot go on from where it is. */
export async function latestTable(engine: Engine, lake: LakeTable, head: Manifest): Promise<LakeChange> {
  // A log that was cut short would take it back to older rows.
  await requireLogEnd(lake.source, head);
  return wholeTable(engine, lake, head);
}

export async function nextChange(
  engine: Engine,
  lake: LakeTable,
  position: LakePosition,
  followed: string,
  head: Manifest,
): Promise<LakeChange> {
  const from =
    position.settings === lake.settings(head) ? await findDelivery(lake.source, head, followed) : undefined;
  if (!from) return latestTable(engine, lake, head);
  try {
    return await changeBetween(engine, lake, position.columns, from, await nextDelivery(lake, from, head));
  } catch (error) {
    // An older version may have been removed, or lack a column that the settings now name.
    const isSuperseded =
      from.version?.number !== head.version?.number || from.shape.schemaNumber !== head.shape.schemaNumber;
    if (!isSuperseded || !(isLugeError(error, 'delivery-damaged') || isLugeError(error, 'column-not-found')))
      throw error;
    return latestTable(engine, lake, head);
  }
}

/** The head itself once no delivery is left, as its columns may have changed with none. */
async function nextDelivery({ source }: LakeTable, from: Manifest, head: Manifest): Promise<Manifest> {
  for (let entry = from.entry + 1; entry <= (head.latest?.entry ?? 0); entry++) {
    const manifest = await readEntry(source, entry);
    if (manifest.delivery) return manifest;
  }
  return head;
}

async function changeBetween(
  engine: Engine,
  lake: LakeTable,
  had: readonly Column[],
  from: Manifest,
  to: Manifest,
): Promise<LakeChange> {
  const { filter, source: folder } = lake;
  const shape = filter.shape(to.shape);
  const operation = methods[shape.method].keyed ? 'merge' : 'append';
  // Old files can lack a column. Any other change has them written again, as Delta knows a column by its name alone.
  const keepsFiles = had.every(({ name, type }) =>
    shape.columns.some((column) => column.name === name && sameType(column.type, type)),
  );
  if (!keepsFiles || filter.getsOtherColumns(had, from.shape, to.shape)) return wholeTable(engine, lake, to);

  const delivery = to.entry > from.entry ? to.delivery : undefined;
  // A compaction says nothing new.
  if (delivery?.kind !== 'snapshot' || to.version?.restates !== undefined) {
    const increments = delivery?.kind === 'increment' ? [to] : [];
    return { to, operation, rows: await changesOf(engine, filter, { folder, from, increments, to }) };
  }
  // The share's new version may be about rows or columns that are not theirs, so theirs are compared.
  if (
    !filter.contentSettings ||
    had.length < shape.columns.length ||
    from.shape.settings !== to.shape.settings
  )
    return wholeTable(engine, lake, to);
  const [was, is] = [await filter.state(engine, folder, from), await filter.state(engine, folder, to)];
  const rows = await inTurn(lake, 'comparing versions', engine.job, () => difference(engine, was, is, shape));
  return rows === undefined ? { to, operation: 'replace', rows: is } : { to, operation, rows };
}
