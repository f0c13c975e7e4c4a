import { unlessDamaged } from '../log/damage.ts';
import { logStart } from '../log/entry-problem.ts';
import type { Manifest } from '../log/manifest.ts';
import { readEntry } from '../log/read-log.ts';
import type { TableFolder } from '../log/table-folder.ts';
import { digest } from '../system/digest.ts';

/**
 * Names the share's latest delivery as of an entry. It is a hash, so it tells a recipient nothing of the share's log.
 */
export function deliveryDigest({ log, latest }: Manifest): string {
  return digest([log, latest?.entry ?? 0]) + digest([log, latest?.time]);
}

/** The entry with this `deliveryDigest`, if the log that ends in `head` has it. */
export async function findDelivery(
  folder: TableFolder,
  head: Manifest,
  followed: string,
): Promise<Manifest | undefined> {
  if (followed === deliveryDigest(head)) return head;
  for (let entry = head.entry; entry >= logStart(head); entry--) {
    if (!followed.startsWith(digest([head.log, entry]))) continue;
    const manifest = await readEntry(folder, entry).catch(unlessDamaged);
    // A folder that was put back from an older copy may have numbered another delivery alike.
    return manifest && deliveryDigest(manifest) === followed ? manifest : undefined;
  }
  return undefined;
}
