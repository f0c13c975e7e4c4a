import type { Connections } from '../connectors/connections.ts';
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

/** Reads a range of another worker's snapshot into staging. It commits nothing. */
export async function stageRange(
  connections: Connections,
  { table, shape, entry, nextWindow, range }: RangeTask,
  job: Job,
): Promise<StagedRange> {
  const source = await connections.open('source', table.source);
  const plan = asLastRead((await planner(source, [table], job))(table), shape);
  if (!sameSettings(plan.table.columns, shape.columns))
    throw new LugeError('unavailable', `The columns of "${table.from}" have just changed.`, 'Try again.');
  const folder = await openTableFolder(connections, table);
  const attempt = new Attempt(folder, entry > 1 ? await readEntry(folder, entry - 1) : undefined, job);
  const request = { ...partsRequest(plan, shape), rows: { kind: 'range', range }, nextWindow } as const;
  const extraction = await source.extract(request, job);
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
