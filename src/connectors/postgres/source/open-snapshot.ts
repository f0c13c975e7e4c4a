import { setMaxListeners } from 'node:events';
import type { Job } from '../../../core/job.ts';
import { isTracked } from '../../../core/method.ts';
import type { OpenSnapshot, ReadPlan } from '../../source.ts';
import type { Database } from '../database.ts';
import { breakSince } from './continuity.ts';
import { extract } from './extraction.ts';
import { joinLent, type LentPages } from './other-workers.ts';
import type { HeldSnapshot } from './read-snapshot.ts';
import { showsWriters } from './relation.ts';
import { takeSnapshot } from './snapshot.ts';
import { logPosition, seenTransactions } from './tracking/log-position.ts';
import { markIn } from './write-mark.ts';
import { canBeOrdered } from './writers.ts';

export async function holdSnapshot(
  database: Database,
  readers: number,
  plan: ReadPlan,
  job: Job,
  lent?: LentPages,
): Promise<HeldSnapshot> {
  const stop = new AbortController();
  const signal = AbortSignal.any([job.signal, stop.signal]);
  setMaxListeners(0, signal);
  const session = await database.connect(signal);
  const relation = await (lent ? joinLent(session, plan, lent) : takeSnapshot(session, plan)).catch(
    async (error: unknown) => {
      await session.release();
      throw error;
    },
  );
  return { database, readers, session, relation, stop, signal };
}

export async function openSnapshot(held: HeldSnapshot, plan: ReadPlan): Promise<OpenSnapshot> {
  const { session, relation } = held;
  const close = (): Promise<void> => session.release();
  const seen = await seenTransactions(session).catch(async (error: unknown) => {
    await close();
    throw error;
  });
  return {
    breakSince(token) {
      const broken = breakSince(relation, token);
      if (broken || isTracked(plan.settings)) return broken;
      const mark = showsWriters(relation) && markIn(relation, token);
      return mark && canBeOrdered(mark.writers, seen.below)
        ? undefined
        : 'Its rows do not show when they were written.';
    },
    logPosition: () => logPosition(session),
    extract: (request, job) => Promise.resolve(extract(held, request, job)),
    close,
  };
}
