// The cap on a database's concurrent work, for the drivers that have no pool to do it.
import { z } from 'zod';
import { Semaphore } from '../system/semaphore.ts';
import type { OpenContext, Openers } from './connector.ts';
import type { Source } from './source.ts';
import type { Target } from './target.ts';

export const maxConnections = z
  .int()
  .min(1)
  .max(100)
  .default(10)
  .describe('The most that a worker uses at once to read, and as many again to load');

interface CappedSettings {
  readonly maxConnections: number;
}

/** Reads and loads have slots of their own, so that one that holds a slot never waits for the other. */
export function capped<Settings extends CappedSettings>({
  source,
  target,
}: Openers<Settings>): Openers<Settings> {
  return {
    source: source && (async (...opening) => cappedSource(await source(...opening), slotsFor(...opening))),
    target: target && (async (...opening) => cappedTarget(await target(...opening), slotsFor(...opening))),
  };
}

function slotsFor(settings: CappedSettings, { name }: OpenContext): Semaphore {
  return new Semaphore(settings.maxConnections, {
    waiting: `waiting for a free connection to ${name}`,
    working: `querying ${name}`,
  });
}

/** It offers neither `openSnapshot` nor `changeLog`, which need a pool of the driver's own. */
function cappedSource(source: Source, slots: Semaphore): Source {
  return {
    methods: source.methods,
    grantsToSee: source.grantsToSee,
    adapt: source.adapt?.bind(source),
    hashing: source.hashing?.bind(source),
    catalog: (names, job) => slots.use(job, () => source.catalog(names, job)),
    tableNames: (job) => slots.use(job, () => source.tableNames(job)),
    foreignKeys: (tables) => slots.use(undefined, async () => (await source.foreignKeys?.(tables)) ?? []),
    changeTokens: (probes, job) => slots.use(job, () => source.changeTokens(probes, job)),
    highMark: (request, job) => slots.use(job, () => source.highMark(request, job)),
    wasWrittenBelow: (request, job) => slots.use(job, async () => source.wasWrittenBelow?.(request, job)),
    check: (plan, store) => slots.use(undefined, () => source.check(plan, store)),
    close: () => source.close(),

    // Its queries may run for as long as parts are pulled.
    async extract(request, job) {
      await slots.take(job);
      try {
        const extraction = await source.extract(request, job);
        const close = extraction.close.bind(extraction);
        let closing: Promise<void> | undefined;
        return Object.assign(extraction, {
          close: () => (closing ??= close().finally(() => slots.release())),
        });
      } catch (error) {
        slots.release();
        throw error;
      }
    },
  };
}

function cappedTarget(target: Target, slots: Semaphore): Target {
  return {
    dialect: target.dialect,
    session: (options, job, work) => slots.use(job, () => target.session(options, job, work)),
    close: () => target.close(),
  };
}
