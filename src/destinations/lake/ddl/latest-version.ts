import { isLugeError, LugeError, type ErrorCode } from '../../../core/errors.ts';
import type { StorePath } from '../../../log/store-path.ts';
import { findCommit } from '../delta/commits.ts';
import { lakeLocation } from '../iceberg/location.ts';
import { icebergFault, metadataFile, readHint } from '../iceberg/metadata.ts';
import type { TableMetadata } from '../iceberg/table-metadata.ts';
import { readLakeHead } from '../lake-head.ts';
import type { LakeCommit } from '../lake-version.ts';
import { lakeDamage } from '../refusals.ts';
import type { QueryEngine, TableToOpen } from './query-engine.ts';

/** The faults that are one table's. Their own hints are for the sender, and these for the recipient. */
const hints: Partial<Record<ErrorCode, string>> = {
  'delivery-damaged': 'Ask the sender to backfill the table.',
  'not-ours': 'If Luge delivers this table, tell the sender. Only Luge may write to it.',
};

/** What an engine is to open of a table, or why it cannot. Undefined where the first commit is yet to come. */
export async function latestVersion(
  folder: StorePath,
  engine: QueryEngine,
): Promise<Omit<TableToOpen, 'name'> | LugeError | undefined> {
  try {
    const { last, fault, isPublished } = await readLakeHead(folder);
    if (fault) throw lakeDamage(fault);
    if (!last) return undefined;
    const table = { folder, position: last.position };
    if (!engine.needsIceberg?.(last.position)) return table;
    const metadata = await icebergMetadata(folder, isPublished ? last : await lastPublished(folder));
    return metadata instanceof LugeError ? metadata : { ...table, metadata };
  } catch (error) {
    const hint = isLugeError(error) && hints[error.code];
    if (!hint) throw error;
    return new LugeError(error.code, error.message, hint);
  }
}

/** Iceberg follows Delta, so it is a version behind during a commit, and after a crash. */
async function lastPublished(folder: StorePath): Promise<LakeCommit | undefined> {
  const version = await readHint(folder);
  return version === undefined ? undefined : findCommit(folder, version);
}

async function icebergMetadata(folder: StorePath, commit?: LakeCommit): Promise<StorePath | LugeError> {
  if (!commit)
    return new LugeError(
      'unavailable',
      `${folder.url} has no finished Iceberg version.`,
      "Try again after the sender's next sync.",
    );
  const fault = await icebergFault(folder, commit);
  if (fault) throw lakeDamage(fault);
  const file = metadataFile(folder, commit.version);
  const { location } = JSON.parse(new TextDecoder().decode(await file.store.get(file.path))) as TableMetadata;
  if (location === lakeLocation(folder)) return file;
  return new LugeError(
    'unsupported',
    `${folder.url} is a copy: its Iceberg metadata names the files in ${location}.`,
    'Give the folder that the sender delivers to, or ask them to deliver to this one.',
  );
}
