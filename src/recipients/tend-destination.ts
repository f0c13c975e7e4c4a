// Compacts one destination of any kind, be it a recipient or not, or deletes what it was delivered.
import type { Connections } from '../connectors/connections.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { errorCodes, fromFailure, isLugeError, LugeError, toFailure, type Failure } from '../core/errors.ts';
import type { Job } from '../core/job.ts';
import type { Purged } from '../core/outcomes.ts';
import type { DestinationTask } from '../destinations/destination-driver.ts';
import { driverFor } from '../destinations/drivers.ts';
import { wholeFolder } from '../destinations/followed-folder.ts';
import { withJob } from '../engine/scratch.ts';
import { lastComplete } from '../log/read/last-complete.ts';
import type { DestinationUpkeep, UpkeepInput } from '../scheduler/destination-upkeep.ts';
import { contentSettingsOf } from '../settings/content-settings.ts';
import type { Share } from '../settings/share.ts';
import { deliveredNames, destinationOf, receivedTables, type SharedTable } from '../settings/shared-table.ts';
import { digest } from '../system/digest.ts';
import { ProgressDraft } from './progress-draft.ts';
import { progressOf, type Copy } from './progress.ts';
import { Roster } from './roster.ts';
import { follow, ofConnection, safeFailure } from './serve-recipient.ts';
import { requireTenantFolder } from './tenant-upkeep.ts';

/** A delivery may commit first, as the share goes on meanwhile. */
const mostTries = 3;

/** One table's failure stops no other. */
export async function tendDestination(
  ofFile: Connections,
  input: UpkeepInput,
  job: Job,
): Promise<DestinationUpkeep> {
  const roster = await Roster.read(ofFile, input.share);
  const { share } = roster;
  const destination = destinationOf(share, input.destination);
  const tables = receivedTables(share, destination).filter(({ name }) => (input.table ?? name) === name);
  const done = {
    compacted: [] as string[],
    purged: [] as Purged[],
    failures: [] as { table?: string; failure: Failure }[],
  };

  await roster.use(async (connections) => {
    const driver = driverFor({ connections, destination, job });
    const step = async (
      table: string | undefined,
      work: (task: DestinationTask) => Promise<void>,
    ): Promise<void> => {
      const down = done.failures.find(({ failure }) => ofConnection.includes(failure.code));
      try {
        if (down) throw fromFailure(down.failure);
        await withRetries(job, (own) => work({ connections, destination, job: own }));
      } catch (error) {
        job.signal.throwIfAborted();
        done.failures.push({ table, failure: safeFailure(error, connections) });
      }
    };
    const eachTable = (
      work: (task: DestinationTask, table: SharedTable) => Promise<void>,
    ): Promise<unknown> =>
      mapConcurrently(tables, share.concurrency, (table) => step(table.name, (task) => work(task, table)));
    const purge = (spared: readonly string[]): Promise<void> =>
      step(undefined, async (task) => void done.purged.push(...(await driver.purge(task, share, spared))));

    if (input.work === 'compact')
      return eachTable(async (task, table) => {
        if (await driver.compact(task, table)) done.compacted.push(table.name);
      });
    if (input.work === 'purge') {
      await eachTable(requireOwnSource);
      return done.failures.length === 0 && purge([]);
    }
    const copies = await copiesOf(connections, roster, input.share, destination.name);
    await eachTable(async (task, table) => {
      await requireAsSet(task, table, copies.get(table.name));
      const purged = await driver.dropPast(task, table);
      done.purged.push(purged);
    });
    return (
      input.table === undefined && done.failures.length === 0 && purge(deliveredNames(share, destination))
    );
  });
  return { ...done, purged: done.purged.toSorted((a, b) => a.place.localeCompare(b.place)) };
}

async function withRetries(job: Job, work: (job: Job) => Promise<void>): Promise<void> {
  for (let tries = 1; ; tries++) {
    try {
      return await withJob({ ...job, parent: job.scratch }, work);
    } catch (error) {
      job.signal.throwIfAborted();
      if (tries === mostTries || !(isLugeError(error, 'conflict') || isLugeError(error, 'unavailable')))
        throw error;
    }
  }
}

/** A share that has the same names as another, as staging's may have production's, must not delete that one's rows. */
async function requireOwnSource(task: DestinationTask, table: SharedTable): Promise<void> {
  const others = await driverFor(task)
    .acceptSource(task, [table], true)
    .catch((error: unknown) => {
      // Damage, as a purge that was cut off leaves it, and other owners are for the purge itself to judge.
      if (errorCodes[toFailure(error).code].passing) throw error;
      return [];
    });
  if (others.length === 0) return;
  throw new LugeError(
    'other-source',
    `"${table.name}" in ${task.destination.name} was filled from another source than this share's, so nothing was deleted.`,
    'Purge it from the share that filled it. If it is this one\'s after all, run "luge apply --force" first.',
  );
}

/** The state that is kept must be one that the present settings allow. */
async function requireAsSet(task: DestinationTask, table: SharedTable, copy: Copy = {}): Promise<void> {
  if (copy.due?.backfill ?? copy.running?.backfill) {
    if (copy.failure) throw fromFailure(copy.failure);
    const message = `${task.destination.name} has yet to get the backfill of "${table.name}", so nothing of it was deleted.`;
    throw new LugeError('backfill-held', message, '"luge status" says what it waits for. Then repeat this.');
  }
  await requireReadAsSet(task.connections, table);
  await requireTenantFolder(task.connections, table, task.destination);
  await follow(task, table, undefined);
}

/** A destination is backfilled from the share's files, which keep a column that is newly left out until the next sync. */
async function requireReadAsSet(connections: Connections, table: SharedTable): Promise<void> {
  if (table.received) return;
  const head = await lastComplete(await wholeFolder(connections, table));
  if (!head?.version || head.shape.settings === digest(contentSettingsOf(table))) return;
  throw new LugeError(
    'backfill-held',
    `"${table.name}" has yet to be read under its present settings, so nothing of it was deleted.`,
    `Run "luge sync ${table.share}". Then repeat this.`,
  );
}

/** None for a destination that is no recipient. */
async function copiesOf(
  connections: Connections,
  roster: Roster,
  held: Share,
  name: string,
): Promise<Map<string, Copy>> {
  if (!roster.names.includes(name)) return new Map();
  return new ProgressDraft(await (await progressOf(connections, held)).read(), roster).copiesOf(name);
}
