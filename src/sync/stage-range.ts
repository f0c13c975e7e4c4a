import type { Connections } from '../connectors/connections.ts';
import type { Extraction, ReadPlan } from '../connectors/source.ts';
import { LugeError } from '../core/errors.ts';
import type { Job } from '../core/job.ts';
import { Engine } from '../engine/engine.ts';
import { Attempt } from '../log/attempt.ts';
import { readEntry } from '../log/read-log.ts';
import { openTableFolder } from '../log/table-folder.ts';
import { sameSettings } from '../settings/changes.ts';
import { asLastRead } from './fallbacks.ts';
import type { RangeTask } from './other-workers.ts';
import { PartStager, type StagedRange } from './part-stager.ts';
import { planner } from './plan-read.ts';
import { partsRequest } from './read-source.ts';

/** Two workers whose own syncs have all their connections would otherwise wait for each other for good. */
const mostMsToBegin = 10_000;

/** Reads a range of another worker's snapshot into the staging of that one's attempt. It commits nothing. */
export async function stageRange(connections: Connections, task: RangeTask, job: Job): Promise<StagedRange> {
  const { table, shape, entry, nextWindow } = task;
  const folder = await openTableFolder(connections, table);
  const attempt = new Attempt(
    folder,
    entry > 1 ? await readEntry(folder, entry - 1) : undefined,
    job,
    task.attempt,
  );
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(tooBusy(task)), mostMsToBegin);
  const reading = { ...job, signal: AbortSignal.any([job.signal, late.signal]) };
  const { plan, extraction } = await begin(connections, task, reading).finally(() => clearTimeout(timer));
  try {
    return await Engine.use(job, async (engine) => {
      const options = { plan, shape, isSnapshot: true, nextWindow };
      const stager = new PartStager(engine, attempt, options, extraction, {
        files: [],
        windows: [],
        cursor: undefined,
      });
      await stager.run(() => Promise.resolve());
      return { ...stager.soFar, hashing: extraction.hashing };
    });
  } catch (error) {
    await attempt.abandon().catch(() => {});
    throw error;
  } finally {
    await extraction.close();
  }
}

async function begin(
  connections: Connections,
  { table, shape, nextWindow, range }: RangeTask,
  job: Job,
): Promise<{ plan: ReadPlan; extraction: Extraction }> {
  const source = await connections.open('source', table.source);
  const plan = asLastRead((await planner(source, [table], job))(table), shape);
  if (!sameSettings(plan.table.columns, shape.columns))
    throw new LugeError('unavailable', `The columns of "${table.from}" have just changed.`, 'Try again.');
  const request = { ...partsRequest(plan, shape), rows: { kind: 'range', range }, nextWindow } as const;
  return { plan, extraction: await source.extract(request, job) };
}

function tooBusy({ table }: RangeTask): LugeError {
  const message = `This worker got no connection of "${table.source}" in time to read a range.`;
  return new LugeError('unavailable', message, 'Raise its "maxConnections".');
}
