// A checkpoint holds a version's files in one Parquet file, so that a reader need not go through the log before it.
import { writeFile } from 'node:fs/promises';
import { isLugeError } from '../../../core/errors.ts';
import type { Job } from '../../../core/job.ts';
import { Engine } from '../../../engine/engine.ts';
import { fileList, readParquet } from '../../../engine/sql.ts';
import { writeParquet } from '../../../engine/write-parquet.ts';
import { deltaLogFolder } from '../../../log/layout.ts';
import type { StorePath } from '../../../log/store-path.ts';
import { unlessMissing } from '../../../stores/missing-object.ts';
import type { LakeFile, LakeVersion } from '../lake-version.ts';
import { lakeDamage } from '../refusals.ts';
import { addAction, fileOf, logFile } from './commits.ts';
import { deltaMetadata, deltaProtocol } from './schema.ts';

export const checkpointEvery = 20;

const texts = 'MAP(VARCHAR, VARCHAR)';
const columns = `{
  txn: 'STRUCT(appId VARCHAR, version BIGINT, lastUpdated BIGINT)',
  add: 'STRUCT(path VARCHAR, partitionValues ${texts}, size BIGINT, modificationTime BIGINT, dataChange BOOLEAN, stats VARCHAR, tags ${texts})',
  remove: 'STRUCT(path VARCHAR, deletionTimestamp BIGINT, dataChange BOOLEAN)',
  metaData: 'STRUCT(id VARCHAR, name VARCHAR, description VARCHAR, format STRUCT(provider VARCHAR, options ${texts}), schemaString VARCHAR, partitionColumns VARCHAR[], configuration ${texts}, createdTime BIGINT)',
  protocol: 'STRUCT(minReaderVersion INTEGER, minWriterVersion INTEGER, readerFeatures VARCHAR[], writerFeatures VARCHAR[])'
}`;

/** It lists no removed files: only a VACUUM would need those. */
export async function writeCheckpoint(
  root: StorePath,
  { version, position, files }: LakeVersion,
  job: Job,
): Promise<void> {
  const actions = [
    { protocol: deltaProtocol(position) },
    { metaData: deltaMetadata(position) },
    ...files.map((file) => ({ add: addAction(file, position.at, false) })),
  ];
  const [written] = await Engine.use(job, async (engine) => {
    const lines = engine.scratchPath('actions');
    await writeFile(lines, actions.map((action) => `${JSON.stringify(action)}\n`).join(''));
    return writeParquet(
      engine,
      `FROM read_json(${fileList([lines])}, format = 'newline_delimited', columns = ${columns}, hive_partitioning = false)`,
    );
  });
  const { store, path } = logFile(root, version, 'checkpoint.parquet');
  await store.upload(path, written!.file, { signal: job.signal });
  if (version >= (await lastCheckpoint(root)))
    await store.put(
      checkpointPointer(root).path,
      Buffer.from(JSON.stringify({ version, size: actions.length })),
    );
}

/** Undefined if the version has none. */
export async function readCheckpoint(
  root: StorePath,
  version: number,
  job: Job,
): Promise<LakeFile[] | undefined> {
  const place = logFile(root, version, 'checkpoint.parquet');
  const file = await place.download(job).catch(unlessMissing);
  if (!file) return undefined;
  const query = `SELECT add.path, add.size, add.stats, add.tags['luge'] AS luge FROM ${readParquet([file])} WHERE add IS NOT NULL`;
  try {
    const rows = await Engine.use(job, (engine) =>
      engine.all<Record<'path' | 'size' | 'stats' | 'luge', string>>(query),
    );
    return rows.map(({ size, luge, ...add }) => fileOf({ ...add, size: Number(size), tags: { luge } }));
  } catch (error) {
    job.signal.throwIfAborted();
    throw isLugeError(error, 'unavailable') ? error : lakeDamage(`${place.url} has been altered.`);
  }
}

/** The version of a recent checkpoint, or 0. It is only a hint. */
export async function lastCheckpoint(root: StorePath): Promise<number> {
  const { store, path } = checkpointPointer(root);
  return Number(/"version":\s*(\d+)/.exec(new TextDecoder().decode(await store.get(path)))?.[1] ?? 0);
}

export function checkpointPointer(root: StorePath): StorePath {
  return root.at(deltaLogFolder, '_last_checkpoint');
}
