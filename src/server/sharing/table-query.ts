// Which version of a table a request is for, and which of its files.
import { z } from 'zod';
import type { LakeCommit } from '../../destinations/lake/lake-version.ts';
import type { ServedFile } from '../../sharing/file-lists.ts';
import type { ServedTable } from '../../sharing/served-table.ts';
import { Refusal } from './refusal.ts';
import { pack, packed, time, wholeNumber } from './wire.ts';

/** Keeps later pages, and renewed URLs, at the version of the first. */
const bookmark = z.object({ table: z.string(), version: wholeNumber, offset: wholeNumber });

export const versionChoice = z.object({ version: wholeNumber.nullish(), timestamp: time.nullish() });

export const tableQuery = versionChoice.extend({
  predicateHints: z.array(z.unknown()).nullish(),
  jsonPredicateHints: z.string().nullish(),
  limitHint: wholeNumber.nullish(),
  startingVersion: wholeNumber.nullish(),
  maxFiles: wholeNumber.refine(Boolean, { error: 'must be at least 1' }).nullish(),
  pageToken: packed(bookmark),
  includeRefreshToken: z.boolean().nullish(),
  refreshToken: packed(bookmark),
});

export type TableQuery = Partial<z.output<typeof tableQuery>>;

export function namesVersion({ version, timestamp }: TableQuery): boolean {
  return typeof (version ?? timestamp) === 'number';
}

export async function chosenVersion(table: ServedTable, query: TableQuery): Promise<LakeCommit> {
  const { version, timestamp } = query;
  if (typeof version === 'number' && typeof timestamp === 'number')
    throw new Refusal('INVALID_PARAMETER_VALUE', 'Give either "version" or "timestamp".');
  const kept = query.pageToken ?? query.refreshToken;
  if (kept && (kept.table !== table.latest.position.table || kept.version !== (version ?? kept.version)))
    throw new Refusal(
      'INVALID_PARAMETER_VALUE',
      'That token is for another table or version. Start the query again.',
    );
  if (!kept && typeof timestamp === 'number') return table.atTime(timestamp);
  return table.atVersion(kept?.version ?? version ?? table.latest.version);
}

/** `end` is the last line's content. Only a client that asks for it can read that line. */
export function chosenFiles(
  all: readonly ServedFile[],
  { version, position }: LakeCommit,
  query: TableQuery,
): { files: ServedFile[]; end?: object } {
  const { maxFiles, pageToken, includeRefreshToken } = query;
  const wanted = withinLimit(all, query);
  const start = pageToken?.offset ?? 0;
  const next = start + (maxFiles ?? Infinity);
  const token = (offset: number): string => pack({ table: position.table, version, offset });
  const end = {
    nextPageToken: next < wanted.length ? token(next) : undefined,
    refreshToken: includeRefreshToken ? token(0) : undefined,
  };
  return {
    files: wanted.slice(start, next),
    end: maxFiles || pageToken || includeRefreshToken ? end : undefined,
  };
}

/** Predicates are left to the client. The limit counts the rows that pass them, so with any it must get every file. */
function withinLimit(files: readonly ServedFile[], query: TableQuery): readonly ServedFile[] {
  if (query.predicateHints?.length || query.jsonPredicateHints) return files;
  let missing = query.limitHint ?? Infinity;
  return files.filter(({ rows }) => {
    const isNeeded = missing > 0;
    missing -= rows;
    return isNeeded;
  });
}
