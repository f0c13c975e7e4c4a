import { setTimeout } from 'node:timers/promises';
import type { Connections } from '../connectors/connections.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import type { NewEvent } from '../core/events.ts';
import type { Job } from '../core/job.ts';
import type { TaskInput } from '../scheduler/recipient-work.ts';
import { batch } from './claims.ts';
import { ProgressDraft } from './progress-draft.ts';
import { progressOf } from './progress.ts';
import { eventsOf, recordServed } from './record-served.ts';
import { Roster } from './roster.ts';
import { serveRecipient, type Served } from './serve-recipient.ts';

/** A recipient whose turn has not come by then is given back, as those before it must be slow. */
const patience = 5000;
const recordEvery = 1000;

/** Told what has become of some recipients, before that is recorded. */
export type ServeListener = (roster: Roster, events: readonly NewEvent[]) => Promise<void>;

/** Serves the recipients that a task has claimed. One's failure is its own result, and stops no other. */
export async function serveBatch(
  connections: Connections,
  { share, id }: TaskInput,
  job: Job,
  listener: ServeListener,
): Promise<void> {
  const [roster, progress] = [await Roster.read(connections, share), await progressOf(connections, share)];
  const start = new ProgressDraft(await progress.read(), roster);
  const names = [...start.recipients].flatMap(([name, { copies }]) =>
    copies.some(({ running }) => running?.task === id) ? name : [],
  );
  /** With no results for a recipient that is given back. */
  const unrecorded = new Map<string, readonly Served[]>();
  const waiting = new Set(names);

  async function record(): Promise<void> {
    const results = [...unrecorded];
    unrecorded.clear();
    if (results.length === 0) return;
    const now = Date.now();
    await listener(
      roster,
      results.flatMap(([name, served]) => eventsOf(start, name, served, now)),
    );
    await progress.update((value) => {
      const draft = new ProgressDraft(value, roster);
      for (const [name, served] of results) recordServed(draft, name, id, served, now);
      return draft.finish();
    });
  }

  const serving = mapConcurrently(names, batch.atOnce, async (name) => {
    if (!waiting.delete(name)) return;
    const claimed = [...start.copiesOf(name)].flatMap(([table, { running }]) =>
      running?.task === id ? [[table, running] as const] : [],
    );
    // After an edit, its folder may be another, which has yet to be made.
    const isAsPlanned = start.recipients.get(name)?.stamp === roster.stampOf(name);
    unrecorded.set(name, isAsPlanned ? await serveRecipient(roster, name, claimed, job) : []);
  });
  const ended = Promise.allSettled([serving]).then(() => true);
  try {
    for (
      const startedAt = Date.now();
      !(await Promise.race([ended, setTimeout(recordEvery, false)]));
      await record()
    ) {
      if (Date.now() - startedAt < patience) continue;
      for (const name of waiting) unrecorded.set(name, []);
      waiting.clear();
    }
  } finally {
    waiting.clear();
    await ended;
  }
  await record();
  await serving;
}
