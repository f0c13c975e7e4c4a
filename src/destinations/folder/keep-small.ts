// A destination's own `compactAfter` and `keepVersions`.
import { toFailure } from '../../core/errors.ts';
import type { Job } from '../../core/job.ts';
import { isCompactionDue } from '../../log/compaction.ts';
import type { Manifest } from '../../log/manifest.ts';
import { readHead } from '../../log/read-log.ts';
import { lastComplete } from '../../log/read/last-complete.ts';
import { hasVersionsBelow, removeVersions } from '../../log/remove-versions.ts';
import { compactRecipient } from './compact-recipient.ts';
import type { Recipient } from './recipient.ts';

/** Whether `keepSmall` has work to do in a folder whose log ends in `last`. */
export async function hasOutgrown(
  { folder, filter }: Recipient,
  last: Manifest | undefined,
): Promise<boolean> {
  const { compactAfter, keepVersions: count } = filter.destination;
  if (await isCompactionDue(folder, last, compactAfter)) return true;
  if (!last?.version || count === undefined) return false;
  const keepFrom = last.version.number - count + 1;
  return keepFrom > 1 && hasVersionsBelow(folder, last, keepFrom);
}

/** For a recipient that is up to date, and stays so if this fails. So it gives warnings in place of errors. */
export async function keepSmall(recipient: Recipient, job: Job): Promise<string[]> {
  const { folder, filter } = recipient;
  const { compactAfter } = filter.destination;
  const warnings: string[] = [];
  const attempt = (failed: string, work: () => Promise<void>): Promise<void> =>
    work().catch((error: unknown) => {
      job.signal.throwIfAborted();
      warnings.push(recipient.connections.redact(`${failed}: ${toFailure(error).message}`));
    });

  if (compactAfter !== undefined)
    await attempt(`${folder.files.url} could not be compacted`, async () => {
      const { last } = await readHead(folder);
      if (await isCompactionDue(folder, last, compactAfter)) await compactRecipient(recipient, job);
    });
  await attempt(`Old versions could not be removed from ${folder.files.url}`, () =>
    keepVersions(recipient, job),
  );
  return warnings;
}

export async function keepVersions({ folder, filter, id }: Recipient, job: Job): Promise<void> {
  const count = filter.destination.keepVersions;
  if (count === undefined) return;
  const last = await lastComplete(folder);
  if (last?.version && last.position.recipient === id)
    await removeVersions(folder, last, last.version.number - count + 1, job);
}
