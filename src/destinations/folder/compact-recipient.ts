import { LugeError } from '../../core/errors.ts';
import type { Job } from '../../core/job.ts';
import { Engine } from '../../engine/engine.ts';
import { compactFrom, hasIncrements } from '../../log/compaction.ts';
import type { Manifest } from '../../log/manifest.ts';
import { stateAt } from '../../log/read/delivered-rows.ts';
import { lastComplete } from '../../log/read/last-complete.ts';
import { startingEntry } from '../../log/starting-entry.ts';
import { sameSettings } from '../../settings/changes.ts';
import { findDelivery } from '../delivery-digest.ts';
import type { Recipient } from './recipient.ts';
import { readRelayPosition, saveRelayPosition } from './relay-position.ts';

/** Writes what a recipient has as a new version. False where their version has no increment. */
export async function compactRecipient(recipient: Recipient, job: Job): Promise<boolean> {
  const { folder, filter } = recipient;
  const head = await lastComplete(recipient.source);
  const last = await startingEntry(
    folder,
    { requireOurs: (entry) => recipient.requireOurs(entry, head) },
    job,
  );
  if (!last?.version || !hasIncrements(last)) return false;

  const { followed, version: delivered } = await readRelayPosition(recipient, last);
  // Their log may lag behind the note of their position, which holds only for its last entry.
  const from = {
    ...last,
    share: filter.table.share,
    version: { ...last.version, number: await recipient.highestVersion(last, delivered) },
    position: { ...last.position, followed, recipient: recipient.id },
  };
  const manifest = await Engine.use(job, async (engine) => {
    const rows = folder.writeOnly
      ? await fromShare(engine, recipient, from, head)
      : await stateAt(engine, folder, last);
    return compactFrom(engine, folder, from, recipient.format(last), rows);
  });
  if (followed !== undefined) await saveRelayPosition(recipient, manifest, followed);
  return true;
}

/** A query for the rows of a folder that cannot be read, made again from the share's files. */
async function fromShare(
  engine: Engine,
  recipient: Recipient,
  { shape, position }: Manifest,
  head: Manifest | undefined,
): Promise<string> {
  const { filter, source, folder } = recipient;
  const reached = head && (await findDelivery(source, head, position.followed ?? ''));
  filter.requireSameSecret(position.maskedWith);
  if (reached && sameSettings(recipient.shape(reached, shape), shape))
    return filter.state(engine, source, reached);
  throw new LugeError(
    'usage',
    `${folder.files.url} is write-only, and has yet to get the table as it is set now, so it cannot be compacted.`,
    'Run "luge sync" first.',
  );
}
