// Brings the recipients' progress in line with the roster, and with the tables' logs.
import type { Connections } from '../connectors/connections.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { deliveryDigest } from '../destinations/delivery-digest.ts';
import { unlessDamaged } from '../log/damage.ts';
import { readEntry } from '../log/read-log.ts';
import { sourceOf } from '../log/source-address.ts';
import { openTableFolder } from '../log/table-folder.ts';
import { sameEntry } from '../scheduler/log-entry.ts';
import type { PlanInput } from '../scheduler/recipient-work.ts';
import { sharedTable } from '../settings/shared-table.ts';
import { splitTables } from '../settings/tenancy.ts';
import { digest } from '../system/digest.ts';
import { noBackoff } from './backoff.ts';
import { withWork, type ProgressDraft } from './progress-draft.ts';
import type { CopyGroup } from './progress.ts';

/**
 * A recipient that is new or was edited is due all its tables, and a table that is loaded another way is due for all.
 * Gives the tasks that are at work under the settings from before.
 */
export function registerRoster(draft: ProgressDraft, now: number): string[] {
  const { roster } = draft;
  if (draft.rest.roster === roster.stamp) return [];
  const work = { clock: draft.tick(), since: now };
  draft.rest = { ...draft.rest, roster: roster.stamp };
  const reloaded = registerTables(draft);
  const outdated: CopyGroup[] = [];
  const names = new Set(roster.names);
  for (const [name, { copies }] of draft.recipients)
    if (!names.has(name) && draft.recipients.delete(name)) outdated.push(...copies);
  for (const name of names) {
    const [known, stamp] = [draft.recipients.get(name), roster.stampOf(name)];
    const isEdited = known?.stamp !== stamp;
    if (isEdited)
      draft.recipients.set(name, {
        rows: 0,
        copies: [],
        ...known,
        stamp,
        registered: work.clock,
        lookedAt: now,
      });
    if (!isEdited && reloaded.size === 0) continue;
    draft.changeCopies(name, (copy, table) => {
      if (!isEdited && !reloaded.has(table)) return copy;
      outdated.push(copy);
      return withWork({ ...copy, ...noBackoff }, work);
    });
  }
  return outdated.flatMap(({ running }) => running?.task ?? []);
}

/** Gives the tables that are new, or whose loading has changed. */
function registerTables(draft: ProgressDraft): Set<string> {
  const { share } = draft.roster;
  const split = new Set(splitTables(share));
  for (const table of draft.tables.keys())
    if (!Object.hasOwn(share.tables, table)) draft.tables.delete(table);
  const changed = Object.entries(share.tables).filter(([table, { merge, history, shred }]) => {
    const loading = digest([merge, history, shred, split.has(table)]);
    const known = draft.tables.get(table);
    if (known?.loading === loading) {
      // The edit may be what mends it.
      if (known.failure) draft.setTable(table, { retryAt: undefined });
      return false;
    }
    draft.tables.set(table, split.has(table) ? { ...known, loading } : { loading });
    return true;
  });
  return new Set(changed.map(([table]) => table));
}

/** Makes a table due for those who get all its rows, once its log has anything new for them. */
export async function registerEntries(
  draft: ProgressDraft,
  connections: Connections,
  { tables }: PlanInput,
  now: number,
): Promise<void> {
  const moved = Object.entries(tables).filter(
    ([name, { head }]) => !sameEntry(draft.tables.get(name)?.head, head),
  );
  const news = await mapConcurrently(moved, 16, async ([name, { head }]) => {
    const folder = await openTableFolder(connections, sharedTable(draft.roster.share, name));
    const manifest = await readEntry(folder, head.entry).catch(unlessDamaged);
    const content = manifest && digest([deliveryDigest(manifest), manifest.shape, sourceOf(manifest)]);
    const isNew = !content || content !== draft.tables.get(name)?.content;
    draft.setTable(name, { head, content, version: manifest?.version?.number });
    return isNew ? name : [];
  });
  const changed = news.flat();
  if (changed.length === 0) return;
  const work = { clock: draft.tick(), since: now };
  for (const name of draft.recipients.keys()) {
    const whole = new Set(changed.filter((table) => !draft.followsSplit(name, table)));
    if (whole.size > 0) draft.queue(name, (table) => whole.has(table), work);
  }
}
