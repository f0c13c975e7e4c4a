// What commands do about a share's replication slot themselves, where no worker would, or would not tell of a failure.
import type { Session } from '../client/session.ts';
import { LugeError, toFailure } from '../core/errors.ts';
import type { Job } from '../core/job.ts';
import type { Share } from '../settings/share.ts';
import { trackedTables } from '../settings/shared-table.ts';
import { warningLine } from './output.ts';

type Upkeep = typeof import('../sync/tracking/slot-upkeep.ts');

const dropByHand =
  'Its name in pg_replication_slots starts with "luge_". To drop it, run: SELECT pg_drop_replication_slot(\'NAME\');';

/** A share that is run from cron has no worker between commands, and a command may give its tracked tables no work. */
export function guardSlot(session: Session, share: Share): Promise<void> {
  return withSlot(session, share, 'could not be looked at', async ({ lookAfterSlot }, job) => {
    const { tables } = await session.client.share(share.name).status({}, { limit: 0 });
    const tracked = new Set(trackedTables(share));
    const isPaused = tables.every(({ name, state }) => !tracked.has(name) || state === 'paused');
    await lookAfterSlot(session.connections, share, isPaused, job);
  });
}

/** A share that is renamed or taken out of the file keeps its slot, and gets no more syncs from cron. */
export async function guardSlotsNotInFile(session: Session): Promise<void> {
  const { client, config } = session;
  for (const name of await client.notAmong(config.shares)) {
    const { share } = await client.share(name).heldSettings();
    if (trackedTables(share).length === 0) continue;
    warn(
      `${name} is not in the file, but still tracks changes. "luge remove ${name}" ends it, and frees its source's log.`,
    );
    await guardSlot(session, share).catch(warnOfFailure);
  }
}

/** The share drops its slot as it ends, but has nobody to tell if that fails. */
export function requireSlotGone(session: Session, share: Share): Promise<void> {
  return withSlot(session, share, 'may be left', ({ endTracking }, job) =>
    endTracking(session.connections, share, job),
  );
}

/** A share finds a slot that it no longer needs through its backlog, which may be lost, or left in another store. */
export async function dropSlotLeftBy(session: Session, before: Share, after: Share): Promise<void> {
  const isStillUsed = before.source === after.source && trackedTables(after).length > 0;
  if (isStillUsed || trackedTables(before).length === 0) return;
  if (!session.connections.has(before.source))
    warn(
      `The connection "${before.source}" is not in the file, so any replication slot of "${before.name}" there is left. ${dropByHand}`,
    );
  else
    await withSlot(session, before, 'may be left', ({ dropLog }, job) =>
      dropLog(session.connections, before, job),
    ).catch(warnOfFailure);
}

/** `work` may give a warning. */
async function withSlot(
  { connections }: Session,
  share: Share,
  trouble: string,
  work: (upkeep: Upkeep, job: Job) => Promise<string | void>,
): Promise<void> {
  if (trackedTables(share).length === 0 || !connections.has(share.source)) return;
  const [upkeep, { withJob }] = await Promise.all([
    import('../sync/tracking/slot-upkeep.ts'),
    import('../engine/scratch.ts'),
  ]);
  const warning = await withJob({}, (job) => work(upkeep, job)).catch((error: unknown) => {
    const { code, message } = toFailure(error);
    throw new LugeError(
      code,
      `The replication slot of "${share.name}" ${trouble}, and makes the server keep WAL. ${connections.redact(message)}`,
      dropByHand,
    );
  });
  if (warning) warn(warning);
}

function warnOfFailure(error: unknown): void {
  const { message, hint } = toFailure(error);
  warn([message, hint].join(' ').trim());
}

function warn(message: string): void {
  process.stderr.write(`${warningLine(message)}\n`);
}
