import type { Job } from '../../core/job.ts';
import { acceptSource } from '../../log/accept-source.ts';
import type { Manifest } from '../../log/manifest.ts';
import { readHead } from '../../log/read-log.ts';
import { lastComplete } from '../../log/read/last-complete.ts';
import { isOtherSource } from '../../log/source-address.ts';
import { otherOrigin } from '../origin.ts';
import { findDelivery } from '../delivery-digest.ts';
import type { Recipient } from './recipient.ts';

/**
 * Whether their rows came from another source. A new address is the same source if the share's log still has the
 * delivery that they reached, as that log has then accepted the move.
 */
async function isFromElsewhere(
  recipient: Recipient,
  last: Manifest,
  head: Manifest | undefined,
): Promise<boolean> {
  const origin = recipient.origin(head);
  if (!last.version || !isOtherSource(last, origin)) return false;
  const { accepted, followed = '' } = last.position;
  return accepted !== undefined || !head || !(await findDelivery(recipient.source, head, followed));
}

/** Refuses a folder that was filled from another source, through another folder than this share's. */
export async function requireSameOrigin(
  recipient: Recipient,
  last: Manifest | undefined,
  head: Manifest | undefined,
): Promise<void> {
  const { table, destination } = recipient.filter;
  if (last && head && (await isFromElsewhere(recipient, last, head)))
    throw otherOrigin(table, destination, recipient.folder.files.url, 'prefix');
}

/** Lets this share deliver to a folder that was filled from another source. False where there was nothing to accept. */
export async function acceptOrigin(recipient: Recipient, job: Job, dryRun: boolean): Promise<boolean> {
  const { last } = await readHead(recipient.folder);
  const head = await lastComplete(recipient.source);
  if (!last || !(await isFromElsewhere(recipient, last, head))) return false;
  recipient.requireOurs(last, head);
  if (!dryRun) await acceptSource(recipient.folder, recipient.origin(head), job);
  return true;
}
