// An increment from a source that hashes rows itself: all keys and hashes, and then only the rows whose hash is new.
import { hashColumn } from '../../core/column.ts';
import { materialize } from '../../engine/materialize.ts';
import { totals } from '../../log/next-manifest.ts';
import { readRows, rowsOf, type KeyedSync } from '../keyed-sync.ts';
import type { ReadParts } from '../read-parts.ts';
import { goneKeys, newHashes } from './compare-hashes.ts';
import { differingBuckets, hashesOf, indexOf, type Differences } from './differences.ts';
import { hashingOf } from './row-index.ts';

/** Undefined where the whole table must be read. */
export async function readByHash(sync: KeyedSync): Promise<Differences | undefined> {
  const { engine, read, after } = sync;
  const { source, plan } = read;
  const hashing = source.hashing?.(plan);
  if (!hashing || after.position.index?.hashing !== hashingOf(plan, hashing.name)) return undefined;
  const index = await indexOf(sync);
  if (!index) return undefined;

  const all = await readRows(sync, source, { kind: 'hashes' }, true);
  const tableRows = totals(all.hashes).rows;
  const sides = await differingBuckets(sync, index, all, tableRows);
  const wanted = await materialize(engine, newHashes(plan, sides));
  const count = await engine.count(wanted);
  if (count > hashing.mostListed) return undefined;
  const written = count === 0 ? all : await readWanted(sync, wanted, all.summary.instant);
  if (!written) return undefined;
  const changes = `${wanted} UNION ALL ${goneKeys(plan, sides)}`;
  return { index, rows: rowsOf(sync, written), changes, tableRows, summary: all.summary };
}

/**
 * Undefined unless exactly those rows come back. If they do, they are as they were when the hashes were read, even
 * where the source could not go back to that instant.
 */
async function readWanted(sync: KeyedSync, wanted: string, asOf?: string): Promise<ReadParts | undefined> {
  const { engine, read } = sync;
  const listed = await engine.all<{ hash: string }>(`SELECT ${hashColumn}::VARCHAR AS hash FROM (${wanted})`);
  const hashes = listed.map(({ hash }) => hash);
  const found = await readRows(sync, read.source, { kind: 'by-hash', hashes, asOf }, true);
  const missing = newHashes(read.plan, { before: await hashesOf(sync, found), after: wanted });
  return totals(found.parts).rows === hashes.length && (await engine.count(missing)) === 0
    ? found
    : undefined;
}
