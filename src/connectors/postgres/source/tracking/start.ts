import { LugeError } from '../../../../core/errors.ts';
import type { Job } from '../../../../core/job.ts';
import { pause } from '../../../../system/pause.ts';
import type { LoggedTable } from '../../../change-log.ts';
import type { ReadPlan } from '../../../source.ts';
import type { Database } from '../../database.ts';
import { describeHolder, holderJson, type LockHolder } from '../../lock-holder.ts';
import type { Session } from '../../session.ts';
import { relationOf, type Relation } from '../relation.ts';
import { ask } from '../transaction.ts';
import { readiness } from './check.ts';
import { publish } from './publication.ts';
import { ensureSlot, startWaitMs } from './slot.ts';

/** Publishes the table, and then makes the slot: that cannot decode what was written before its publication was made. */
export async function publishWithSlot(session: Session, plan: ReadPlan, job: Job): Promise<LoggedTable> {
  const { share } = plan.settings;
  for (let round = 0; round < 4; round++) {
    const { table, rights, problems } = await readiness(session, plan);
    if (problems[0]) throw problems[0];
    if (!table.stamp) {
      job.report({ step: 'adding the table to the publication' });
      await publish(session, share, relationOf(plan), rights.exists);
      continue;
    }
    await ensureSlot(session, share, job);
    return { id: table.oid, key: plan.key.map(({ name }) => name), stamp: table.stamp };
  }
  throw new LugeError('unavailable', 'Something else keeps changing the publication.', 'Try again.');
}

/** A writer keeps its lock until its commit can be seen. Any user may look at locks. */
export async function awaitWriters(database: Database, relation: Relation, job: Job): Promise<void> {
  const writers = (): Promise<{ id: string; holder: LockHolder }[]> =>
    database.use(job.signal, (session) =>
      ask(
        session,
        `SELECT virtualtransaction AS id, ${holderJson('l.pid')} AS holder
         FROM pg_locks l JOIN pg_database d ON d.oid = l.database AND datname = current_database()
         WHERE mode = 'RowExclusiveLock' AND granted AND relation = ANY ('{${relation.members.join()}}')`,
      ),
    );
  const deadline = Date.now() + startWaitMs;
  let open = await writers();
  for (let delay = 5; open[0]; delay *= 2) {
    const waitedFor = `${describeHolder(open[0].holder)}, which has written to ${relation.sql}`;
    if (Date.now() > deadline)
      throw new LugeError(
        'locked',
        `Tracking cannot start before the end of the transaction of ${waitedFor}.`,
        'Luge tries again.',
      );
    job.report({ step: `waiting for ${waitedFor}` });
    await pause(Math.min(delay, 500), job.signal);
    const ids = new Set(open.map(({ id }) => id));
    open = (await writers()).filter(({ id }) => ids.has(id));
  }
}
