// A lake table as its recipient has it, with no share at hand.
import { mapConcurrently } from '../../core/concurrency.ts';
import { isLugeError, LugeError } from '../../core/errors.ts';
import type { Job } from '../../core/job.ts';
import type { Engine } from '../../engine/engine.ts';
import { castList, sqlType } from '../../engine/sql.ts';
import type { FolderCheck } from '../../log/check/check-folder.ts';
import { damageFrom } from '../../log/damage.ts';
import { totals } from '../../log/next-manifest.ts';
import { checkStored } from '../../log/read/checked-file.ts';
import type { TableRows } from '../../log/read/read-options.ts';
import type { StorePath } from '../../log/store-path.ts';
import { faultsIn, latestVersion } from './damage.ts';
import { fetchFiles, rowsInFiles } from './data-files.ts';
import { findCommit } from './delta/commits.ts';
import { readVersion, versionAt } from './delta/versions.ts';
import { requireNoOtherWriter } from './iceberg/metadata.ts';
import { readLakeHead } from './lake-head.ts';
import { lakeDamage } from './refusals.ts';

/** The latest version, or that of a time in epoch milliseconds. */
export async function readLake(engine: Engine, root: StorePath, at?: number): Promise<TableRows> {
  const { last, fault } = await readLakeHead(root);
  if (fault !== undefined) throw lakeDamage(fault);
  const wanted =
    last &&
    (at === undefined ? last.version : await versionAt(root, at, last.position.keptFrom, last.version));
  if (wanted === undefined)
    throw new LugeError(
      'not-found',
      `${root.url} keeps no version of that time.`,
      'Read it as of a later time.',
    );
  const commit = wanted === last?.version ? last : await findCommit(root, wanted);
  if (!commit) throw lakeDamage(`The Delta log of ${root.url} has lost version ${wanted}.`);
  const { files, position } = await readVersion(root, commit, engine.job);
  const { schema, key } = position;
  return {
    query: `SELECT ${castList(schema.fields)} FROM (${rowsInFiles(await fetchFiles(root, files, engine.job), schema)})`,
    columns: schema.fields.map(({ name, type }) => ({ name, type, sourceType: sqlType(type) })),
    key,
  };
}

/** Checks the latest version in both formats, and the checksum of each of its files. Another writer's change is a fault. */
export function checkLake(root: StorePath, job: Job): Promise<FolderCheck> {
  return checkOwnLake(root, job).catch((error: unknown) => {
    if (!isLugeError(error, 'not-ours')) throw error;
    return {
      entries: 0,
      files: 0,
      bytes: 0,
      faults: [{ kind: 'altered', message: error.message }],
      notes: [],
    };
  });
}

async function checkOwnLake(root: StorePath, job: Job): Promise<FolderCheck> {
  const head = await readLakeHead(root);
  await requireNoOtherWriter(root, head.next);
  const { version, fault } = await latestVersion(root, head, job);
  const files = version?.files ?? [];
  const altered = await mapConcurrently(files, 8, (file) =>
    damageFrom(checkStored(root.at(file.path), file, job)),
  );
  const damage = [fault, ...altered.map((error) => error?.message)].filter(
    (message) => message !== undefined,
  );
  const faults = damage.length === 0 && version && head.isPublished ? await faultsIn(root, version) : damage;
  return {
    entries: head.next,
    files: files.length,
    bytes: totals(files).bytes,
    faults: faults.map((message) => ({ kind: 'altered', message })),
    notes: head.isPublished ? [] : ['Its latest version has yet to be written as Iceberg.'],
  };
}
