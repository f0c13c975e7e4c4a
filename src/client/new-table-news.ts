// What a status says of new tables. The source is asked for their names alone, and never holds the status up for long.
import type { Connections } from '../connectors/connections.ts';
import type { TableName } from '../connectors/source.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { messageOf } from '../core/errors.ts';
import { listTables, newTables } from '../discovery/new-tables.ts';
import { withJob } from '../engine/scratch.ts';
import { isIncluded, qualifiedName } from '../settings/include.ts';
import type { LugeClient } from './luge-client.ts';

const patienceMs = 5000;

export interface NewTableNews {
  /** As `schema.table`. */
  readonly names: readonly string[];
  /** Those of them that the share's `include` matches. */
  readonly matching: readonly string[];
  /** Why there is no telling. */
  readonly problem?: string;
}

/**
 * For each of these running shares. Undefined for one that reads no database, or not by these connections.
 * `finish` gets whatever time is left.
 */
export async function newTableNews(
  client: LugeClient,
  connections: Connections,
  names: readonly string[],
  finish?: () => Promise<void>,
): Promise<(NewTableNews | undefined)[]> {
  const signal = AbortSignal.timeout(patienceMs);
  const tooSlow = `There was no answer within ${patienceMs / 1000} seconds. "luge check" waits for one.`;
  const late = new Promise<void>((resolve) => signal.addEventListener('abort', () => resolve()));
  const unknown = (problem: string): NewTableNews => ({ names: [], matching: [], problem });
  const lists = new Map<string, Promise<TableName[]>>();

  const news = await withJob({ signal }, (job) => {
    async function newsOf(name: string): Promise<NewTableNews | undefined> {
      const { share } = await client.share(name).heldSettings();
      if (share.store === undefined || ![share.source, share.store].every((each) => connections.has(each)))
        return undefined;
      if (!lists.has(share.source)) lists.set(share.source, listTables(connections, share, job));
      const found =
        (await newTables(connections, share, await lists.get(share.source)!))?.map(qualifiedName) ?? [];
      return { names: found, matching: found.filter((name) => isIncluded(share.include, name)) };
    }
    return mapConcurrently(names, 8, async (name) => {
      if (signal.aborted) return unknown(tooSlow);
      return Promise.race([late.then(() => unknown(tooSlow)), newsOf(name)]).catch((error: unknown) =>
        unknown(signal.aborted ? tooSlow : connections.redact(messageOf(error))),
      );
    });
  });
  await Promise.race([finish?.(), late]);
  return news;
}
