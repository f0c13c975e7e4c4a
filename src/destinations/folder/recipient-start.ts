import { isLugeError } from '../../core/errors.ts';
import type { Job } from '../../core/job.ts';
import { checkLog } from '../../log/check/check-log.ts';
import { unlessDamaged } from '../../log/damage.ts';
import type { Manifest } from '../../log/manifest.ts';
import { readEntry, readHead } from '../../log/read-log.ts';
import { lastComplete } from '../../log/read/last-complete.ts';
import { startingEntry } from '../../log/starting-entry.ts';
import { digest } from '../../system/digest.ts';
import { findDelivery } from '../delivery-digest.ts';
import type { Backlog } from './next-batch.ts';
import { requireSameOrigin } from './recipient-origin.ts';
import type { Recipient } from './recipient.ts';

export interface RecipientStart {
  /** The entry of their own log to go on from. */
  readonly last?: Manifest;
  readonly backfill?: string;
  readonly warning?: string;
}

const mended = 'A new version was delivered, as the folder was damaged';

/**
 * Damage to a recipient's folder stops their deliveries until a backfill: theirs, or a new version of the share's.
 * Sending the table again unasked would never end for someone who deletes what they have read.
 */
export async function recipientStart(
  recipient: Recipient,
  job: Job,
  request?: string,
): Promise<RecipientStart> {
  try {
    return await startFor(recipient, job, request, request !== undefined);
  } catch (error) {
    if (!isLugeError(error, 'delivery-damaged')) throw error;
    const newer = await newerVersion(recipient);
    if (!newer) throw error;
    return { ...(await startFor(recipient, job, backfillId(newer))), warning: `${mended}: ${error.message}` };
  }
}

/**
 * A relay usually checks only the names and sizes of a few of a recipient's files. Before it passes on a backfill
 * that someone asked for, it checks their whole folder. Undefined unless that finds damage.
 */
export async function startAfterFullCheck(
  { recipient, last, followed, head, isBackfill }: Backlog,
  job: Job,
): Promise<RecipientStart | undefined> {
  const { version } = head;
  if (isBackfill || !last?.version || version?.reason.kind !== 'requested') return undefined;
  const from = followed === undefined ? undefined : await findDelivery(recipient.source, head, followed);
  if (from && from.entry >= version.firstEntry) return undefined;
  const start = await startFor(
    recipient,
    job,
    backfillId(await readEntry(recipient.source, version.firstEntry)),
  );
  const isWrittenOff = start.last?.writeOff?.belowVersion !== last.writeOff?.belowVersion;
  return isWrittenOff ? { ...start, warning: `${mended}.` } : undefined;
}

async function startFor(
  recipient: Recipient,
  job: Job,
  backfill: string | undefined,
  acceptsOtherSource = false,
): Promise<RecipientStart> {
  const requireOurs = async (last: Manifest | undefined): Promise<void> => {
    const head = await lastComplete(recipient.source);
    recipient.requireOurs(last, head);
    if (!acceptsOtherSource) await requireSameOrigin(recipient, last, head);
  };
  return { last: await startingEntry(recipient.folder, { requireOurs, backfill }, job), backfill };
}

/** The same for every attempt that mends their folder from this snapshot of the share's, so that only one does. */
function backfillId({ log, attempt }: Manifest): string {
  return digest([log, attempt]);
}

/** The snapshot of the share's latest version, if that was made after the recipient's last entry. */
async function newerVersion({ source, folder }: Recipient): Promise<Manifest | undefined> {
  const version = (await lastComplete(source))?.version;
  if (!version || version.restates !== undefined) return undefined;
  const snapshot = await readEntry(source, version.firstEntry);
  const last = (await readHead(folder).catch(unlessDamaged))?.last ?? (await checkLog(folder)).entries.at(-1);
  const isAskedFor = version.request !== undefined;
  return (last ? snapshot.committedAt > last.committedAt : isAskedFor) ? snapshot : undefined;
}
