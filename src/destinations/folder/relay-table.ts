import type { Job } from '../../core/job.ts';
import type { Followed } from '../../core/outcomes.ts';
import type { VersionReason } from '../../core/version-reason.ts';
import { Engine } from '../../engine/engine.ts';
import { withJob } from '../../engine/scratch.ts';
import { Attempt } from '../../log/attempt.ts';
import { forNewVersion } from '../../log/formats/version-types.ts';
import type { Manifest, Shape } from '../../log/manifest.ts';
import { maxConflicts, tooManyConflicts } from '../../log/ownership.ts';
import { lastComplete } from '../../log/read/last-complete.ts';
import { sameSettings } from '../../settings/changes.ts';
import { deliveredName } from '../../settings/destination.ts';
import { firstReason } from '../../sync/next-step.ts';
import { deliveryDigest } from '../delivery-digest.ts';
import { nextRelayBatch, type Backlog } from './next-batch.ts';
import { recipientStart, startAfterFullCheck } from './recipient-start.ts';
import type { Recipient } from './recipient.ts';
import { readRelayPosition, saveRelayPosition } from './relay-position.ts';
import { stageRelayBatch } from './stage-batch.ts';

/** Catches a recipient's folder up with the share's log. Safe to repeat, and to run beside itself. */
export async function relayTable(recipient: Recipient, job: Job, backfill?: string): Promise<Followed> {
  const totals = { deliveries: 0, rows: 0 };
  const warnings: string[] = [];
  let request = backfill;
  for (let conflicts = 0; conflicts < maxConflicts;) {
    job.report({ step: `delivering to ${recipient.filter.destination.name}`, rows: totals.rows });
    const step = await withJob({ ...job, parent: job.scratch }, (own) => relayNext(recipient, own, request));
    if (step === 'conflict') {
      conflicts++;
      continue;
    }
    request = undefined;
    if (step.warning) warnings.push(step.warning);
    totals.deliveries += Number(step.delivery !== undefined);
    totals.rows += step.delivery?.rows ?? 0;
    if (step.isLast) return { kind: 'followed', ...totals, warnings, recoveries: [] };
  }
  throw tooManyConflicts(recipient.folder);
}

/** What lies between a recipient's entry `last` and the share's log. Undefined where nothing does. */
export async function backlogAfter(
  recipient: Recipient,
  last: Manifest | undefined,
  backfill?: string,
): Promise<(Backlog & { readonly delivered: number }) | undefined> {
  const { followed, version: delivered } = await readRelayPosition(recipient, last);
  // Read after their position, so that the head is never the older of the two.
  const head = await lastComplete(recipient.source);
  // After a log is wholly lost, a backfill starts from a blank entry, which names no share.
  recipient.requireOurs(last?.share ? last : undefined, head);
  if (!head) return undefined;
  const shape = recipient.shape(head, last?.shape);
  const isBackfill = backfill !== undefined && last?.version?.request !== backfill;
  if (last?.version && !isBackfill) recipient.filter.requireSameSecret(last.position.maskedWith);
  const isCurrent =
    !isBackfill &&
    followed === deliveryDigest(head) &&
    hasSameShapeAndSource(last, shape, recipient.origin(head));
  return isCurrent ? undefined : { recipient, last, followed, head, shape, isBackfill, delivered };
}

type RelayResult =
  'conflict' | (Pick<Manifest, 'delivery'> & { readonly isLast: boolean; readonly warning?: string });

async function relayNext(recipient: Recipient, job: Job, request?: string): Promise<RelayResult> {
  const { folder, filter } = recipient;
  const start = await recipientStart(recipient, job, request);
  const found = await backlogAfter(recipient, start.last, start.backfill);
  const restart = found && (await startAfterFullCheck(found, job));
  const { last, backfill, warning } = restart ?? start;
  const backlog = restart ? await backlogAfter(recipient, last, backfill) : found;
  if (!backlog) return { isLast: true };
  const highest = await recipient.highestVersion(last, backlog.delivered);

  const attempt = new Attempt(folder, last, job);
  const { to, begins, shape, files, cursor } = await Engine.use(job, async (engine) => {
    const batch = await nextRelayBatch(engine, backlog);
    const kept = recipient.shape(batch.to, last?.shape);
    const shape = batch.begins ? forNewVersion(kept, recipient.format(batch.to)) : kept;
    const evenIfEmpty = batch.begins !== undefined && highest > 0;
    return {
      ...batch,
      shape,
      ...(await stageRelayBatch(engine, batch, { recipient, attempt, shape, evenIfEmpty })),
    };
  }).catch(async (error: unknown) => {
    await attempt.abandon().catch(() => {});
    throw error;
  });

  const isLast =
    deliveryDigest(to) === deliveryDigest(backlog.head) && sameSettings(to.shape, backlog.head.shape);
  const source = recipient.origin(backlog.head);
  if (last && files.length === 0 && hasSameShapeAndSource(last, shape, source)) {
    await saveRelayPosition(recipient, last, deliveryDigest(to));
    return { isLast };
  }
  const manifest = await attempt.commit({
    share: filter.table.share,
    table: deliveredName(filter.destination, filter.table.name),
    shape,
    files,
    begins: begins && { number: highest + 1, reason: adopted(begins, highest), request: backfill },
    cursor,
    position: {
      source,
      followed: deliveryDigest(to),
      recipient: recipient.id,
      maskedWith: filter.fingerprint,
    },
    // Gives a duration of 0. The real one would tell them how large the share's table is.
    startedAt: Infinity,
  });
  if (!manifest) return 'conflict';
  if (begins) await saveRelayPosition(recipient, manifest, deliveryDigest(to));
  return { delivery: manifest.delivery, isLast, warning };
}

function hasSameShapeAndSource(last: Manifest | undefined, shape: Shape, source: string): boolean {
  return sameSettings(shape, last?.shape) && last?.position.source === source && !last.position.accepted;
}

function adopted(reason: VersionReason, highest: number): VersionReason {
  return reason.kind === 'first' ? firstReason(highest) : reason;
}
