import type { Job } from '../../core/job.ts';
import type { Purged } from '../../core/outcomes.ts';
import { versionFolder } from '../../log/layout.ts';
import { lastComplete } from '../../log/read/last-complete.ts';
import { readHead } from '../../log/read-log.ts';
import { firstOwnVersion, removeVersions, versionsWithRows } from '../../log/remove-versions.ts';
import type { TableFolder } from '../../log/table-folder.ts';
import { compactRecipient } from './compact-recipient.ts';
import type { Recipient } from './recipient.ts';

/** Leaves a recipient's folder with one snapshot of what they have. */
export async function dropOlderVersions(recipient: Recipient, job: Job): Promise<Purged> {
  const { folder } = recipient;
  await compactRecipient(recipient, job);
  const last = folder.writeOnly ? (await readHead(folder)).last : await lastComplete(folder);
  const latest = last?.version?.number ?? Infinity;
  if (folder.writeOnly)
    return inWriteOnly(folder, last?.version ? await firstOwnVersion(folder, last) : latest, latest);
  return deleting(folder, latest, async () => {
    if (last) await removeVersions(folder, last, latest, job);
  });
}

/** Tells by listing what `work` deleted, and what it left of the versions under `below`. */
async function deleting(folder: TableFolder, below: number, work: () => Promise<void>): Promise<Purged> {
  const older = async (): Promise<number[]> =>
    (await versionsWithRows(folder)).filter((version) => version < below);
  const before = await older();
  await work();
  const left = await older();
  return {
    place: folder.files.url,
    removed: { version: before.filter((version) => !left.includes(version)).length },
    unreached: left.map(
      (version) =>
        `${folder.files.at(versionFolder(version)).url} is not in the folder's log, so it may be someone else's.`,
    ),
  };
}

function inWriteOnly({ files }: TableFolder, first: number, below: number): Purged {
  const versions = below - first > 1 ? `versions ${first} to ${below - 1}` : `version ${first}`;
  const unreached = first < below ? [`${files.url} is write-only: ask its owner to delete ${versions}.`] : [];
  return { place: files.url, removed: {}, unreached };
}
