// Takes an erasure's rows out of the destinations, once the share's store no longer has them, and writes its receipt.
import { mapConcurrently } from '../core/concurrency.ts';
import type { ErasureReceipt, UnreachedPlace } from '../core/erasure.ts';
import { toFailure } from '../core/errors.ts';
import { keysPlace } from '../destinations/filter/key-lists.ts';
import { hasMaskSecret, Mask, maskSecret } from '../destinations/filter/mask.ts';
import { notesFolder } from '../destinations/followed-folder.ts';
import { withJob } from '../engine/scratch.ts';
import { versionFolder } from '../log/layout.ts';
import { lastComplete } from '../log/read/last-complete.ts';
import { firstOwnVersion } from '../log/remove-versions.ts';
import { openTableFolder } from '../log/table-folder.ts';
import { destinationOf, sharedTables } from '../settings/shared-table.ts';
import { clearDatabase } from './clear-database.ts';
import { clearFiles } from './clear-files.ts';
import type { ErasureTask } from './clear-store.ts';
import { beyondReach, type DestinationsTask } from './destination-task.ts';
import { versionsIn } from './search-files.ts';

const beyond = [
  'Destinations and tables that were renamed or taken out of the share earlier, and whatever recipients have copied.',
  "A bucket's own object versions, and a database's backups, time travel and free pages.",
];

/** After the first time, it goes only to those that were left to try again. */
export async function clearDestinations(
  given: ErasureTask,
  isPaused: DestinationsTask['isPaused'],
): Promise<ErasureReceipt> {
  const { roster, erasure, job } = given;
  const { askedAt, selection } = await erasure.request();
  const task = { ...given, selection, isPaused, plan: await erasure.plan(job) };
  const earlier = (await erasure.receipt())?.left;
  const names = earlier?.flatMap(({ destination, isRetried }) => (isRetried ? destination! : []));
  const due = new Set(names ?? Object.keys(roster.share.destinations));
  const settled =
    earlier?.filter(({ destination = '' }) => !due.has(destination)) ?? (await adoptedVersions(task));
  const left = await mapConcurrently([...due], 8, (name) =>
    withJob({ ...job, parent: job.scratch }, (own) => clearDestination({ ...task, job: own }, name)),
  );
  const receipt: ErasureReceipt = {
    id: erasure.id,
    askedAt,
    at: new Date().toISOString(),
    erased: await erasure.found(),
    left: [...settled, ...left.flat()],
    beyond,
  };
  await erasure.receiptPlace.writeJson(receipt);
  return receipt;
}

/** Gives what is left there. */
async function clearDestination(given: DestinationsTask, name: string): Promise<UnreachedPlace[]> {
  const { connections, roster, plan, job } = given;
  const left: UnreachedPlace[] = [];
  const leaving =
    (table?: string) =>
    (error: unknown): void => {
      job.signal.throwIfAborted();
      const { code, message, hint } = toFailure(error);
      const failure = {
        code,
        message: connections.redact(message).slice(0, 2000),
        hint: connections.redact(hint),
      };
      left.push({ table, destination: name, failure, isRetried: code !== 'unsupported' });
    };

  const clear = async (): Promise<void> => {
    if (!Object.hasOwn(roster.share.destinations, name))
      throw beyondReach('It was removed before it could be reached.');
    job.report({ step: `erasing from ${name}` });
    const destination = destinationOf(roster.share, name);
    const tables = sharedTables(roster.share, [...plan.keys()]);
    for (const table of tables)
      await keysPlace({ notes: await notesFolder(connections, table), table, destination }).empty();
    const { directory } = connections;
    const mask = hasMaskSecret(directory)
      ? new Mask(await maskSecret(directory), roster.share.name, name)
      : undefined;
    const task = { ...given, destination, mask };
    if (connections.canBe('target', destination.connection)) return clearDatabase(task, tables);
    for (const table of tables) await clearFiles(task, table).catch(leaving(table.name));
  };
  await clear().catch(leaving());
  return left;
}

/** Luge neither reads nor deletes what another tool wrote in the share's folder. */
async function adoptedVersions({ connections, roster, plan }: DestinationsTask): Promise<UnreachedPlace[]> {
  const found = await mapConcurrently(sharedTables(roster.share, [...plan.keys()]), 8, async (table) => {
    const folder = await openTableFolder(connections, table);
    const head = await lastComplete(folder);
    const own = head?.version ? await firstOwnVersion(folder, head) : Infinity;
    const newest = (await versionsIn(folder)).find((version) => version < own);
    if (newest === undefined) return [];
    const message = `${folder.files.at(versionFolder(newest)).url} and any versions before it are another tool's.`;
    return { table: table.name, failure: toFailure(beyondReach(message)), isRetried: false };
  });
  return found.flat();
}
