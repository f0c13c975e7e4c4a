import { isLugeError } from '../../core/errors.ts';
import type { Job } from '../../core/job.ts';
import type { Followed } from '../../core/outcomes.ts';
import { Engine } from '../../engine/engine.ts';
import { withJob } from '../../engine/scratch.ts';
import type { Manifest } from '../../log/manifest.ts';
import { maxConflicts, tooManyConflicts } from '../../log/ownership.ts';
import { lastComplete } from '../../log/read/last-complete.ts';
import { commitVersion, publish } from './commit.ts';
import { faultsIn, isCheckDue, latestVersion } from './damage.ts';
import { isExpiryDue } from './expiry.ts';
import { requireNoOtherWriter } from './iceberg/metadata.ts';
import { readLakeHead } from './lake-head.ts';
import type { LakeTable } from './lake-table.ts';
import { contentOf, type LakeVersion } from './lake-version.ts';
import { hasSameForm, isCurrent, latestTable, nextChange } from './next-change.ts';
import { filesToJoin, mended, restate, writeChange, type LakeStart } from './write-version.ts';

/** Where a table stands between two steps. With a `fault`, it is written anew. */
interface Reached extends LakeStart {
  readonly followed?: string;
  readonly fault?: string;
}

type Step =
  | 'conflict'
  | 'done'
  | { readonly reached: Reached; readonly rows?: number; readonly warnings?: readonly string[] };

/** Catches a lake table up with the share's log, and then tidies it. Safe to repeat, and to run beside itself. */
export async function followLake(lake: LakeTable, job: Job, backfill?: string): Promise<Followed> {
  const done = { deliveries: 0, rows: 0, warnings: [] as string[] };
  let reached = await openLake(lake, job, true);
  for (let conflicts = 0; conflicts < maxConflicts;) {
    job.report({ step: `delivering to ${lake.filter.destination.name}`, rows: done.rows });
    // Read after the table's position, so that the head is never the older of the two.
    const head = await lastComplete(lake.source);
    const step = head
      ? await withJob({ ...job, parent: job.scratch }, (own) => nextStep(lake, reached, head, own, backfill))
      : 'done';
    if (step === 'done') return { kind: 'followed', ...done, recoveries: [] };
    if (step === 'conflict') {
      conflicts++;
      reached = await openLake(lake, job, false);
      continue;
    }
    ({ reached } = step);
    done.deliveries += Number(step.rows !== undefined);
    done.rows += step.rows ?? 0;
    done.warnings.push(...(step.warnings ?? []));
  }
  throw tooManyConflicts({ files: lake.root });
}

/** Finishes what a crash left undone. */
export async function openLake(lake: LakeTable, job: Job, mayCheck: boolean): Promise<Reached> {
  const { root } = lake;
  const head = await readLakeHead(root);
  const { last, next } = head;
  if (!last) return { next };
  lake.requireOurs(last.position);
  const [{ version: after, fault }, { followed, isSuspect }] = await Promise.all([
    latestVersion(root, head, job),
    lake.readBookmark(last.position),
    requireNoOtherWriter(root, next),
  ]);
  if (after && !head.isPublished) await publish(root, after, job);
  const [found] =
    after && mayCheck && (isSuspect || isCheckDue(root, after, 1)) ? await faultsIn(root, after) : [];
  return { next, after, before: last.position, followed, fault: fault ?? found };
}

async function nextStep(
  lake: LakeTable,
  reached: Reached,
  head: Manifest,
  job: Job,
  request?: string,
): Promise<Step> {
  const { after, before, followed = '', fault } = reached;
  const backfill = before?.backfill === request ? undefined : request;
  if (before && backfill === undefined) await lake.requireSameOrigin(before, head);
  const mayGoOn = after && backfill === undefined && fault === undefined;
  if (mayGoOn && isCurrent(lake, after.position, followed, head)) return tidy(lake, after, followed, job);

  return Engine.use(job, async (engine) => {
    const change = mayGoOn
      ? await nextChange(engine, lake, after.position, followed, head)
      : await latestTable(engine, lake, head);
    const draft = await writeChange(engine, lake, reached, { ...change, head, backfill });
    const changesNoFile = draft.removed.length === 0 && (await draft.into.uploaded()).length === 0;
    if (mayGoOn && changesNoFile && hasSameForm(after.position, draft.content)) {
      await lake.saveBookmark({ attempt: after.position.attempt, followed: draft.content.followed });
      return { reached: { ...reached, followed: draft.content.followed } };
    }
    const version = await commitVersion(lake, draft, job);
    const warnings = fault === undefined ? draft.warnings : [mended(fault), ...draft.warnings];
    return version ? { reached: reachedBy(version), rows: draft.rows, warnings } : 'conflict';
  });
}

/** Joins small files, and lets old versions expire although no new one comes. */
async function tidy(lake: LakeTable, after: LakeVersion, followed: string, job: Job): Promise<Step> {
  const small = filesToJoin(lake, after);
  if (small.length === 0 && !isExpiryDue(after.position, lake.keepMs, Date.now())) return 'done';
  try {
    const draft = await Engine.use(job, (engine) =>
      restate(engine, lake, after, { ...contentOf(after.position), followed }, small),
    );
    const version = await commitVersion(lake, draft, job);
    return version ? { reached: reachedBy(version) } : 'conflict';
  } catch (error) {
    if (!isLugeError(error, 'delivery-damaged')) throw error;
    return { reached: { ...reachedBy(after), fault: error.message } };
  }
}

function reachedBy(after: LakeVersion): Reached {
  return { next: after.version + 1, after, before: after.position, followed: after.position.followed };
}
