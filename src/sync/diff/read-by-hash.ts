// An increment from a source that hashes rows itself: all keys and hashes, and then only the rows whose hash is new.
import type { ExtractionSummary, HashesPart } from '../../connectors/source.ts';
import { hashColumn } from '../../core/column.ts';
import { materialize } from '../../engine/materialize.ts';
import { totals } from '../../log/next-manifest.ts';
import { readRows, rowsOf, type KeyedSync } from '../keyed-sync.ts';
import type { ReadParts } from '../read-parts.ts';
import { requireUniqueKey } from '../select-rows.ts';
import { goneKeys, narrowed, newHashes } from './compare-hashes.ts';
import { hashesIn, hashingOf, indexedHashes, loadIndex, type LoadedIndex } from './row-index.ts';

interface ReadByHash {
  readonly index: LoadedIndex;
  readonly rows: string;
  readonly changes: string;
  readonly tableRows: number;
  readonly summary: ExtractionSummary;
}

/** Undefined where the whole table must be read. */
export async function readByHash(sync: KeyedSync): Promise<ReadByHash | undefined> {
  const { engine, attempt, read, after } = sync;
  const { source, plan } = read;
  const hashing = source.hashing?.(plan);
  const stored = after.position.index;
  if (!hashing || stored?.hashing !== hashingOf(plan, hashing.name)) return undefined;
  const index = await loadIndex(engine, attempt, plan, stored);
  if (!index) return undefined;

  const all = await readRows(sync, source, { kind: 'hashes' }, true);
  const tableRows = totals(all.hashes).rows;
  engine.job.report({ step: 'comparing', rows: tableRows });
  const whole = { before: indexedHashes(plan, index), after: hashesOf(sync, all.hashes) };
  const sides = await narrowed(engine, plan, whole, 'sum');
  if (!all.keyIsUnique) await requireUniqueKey(engine, plan, sides.after);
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
  const missing = newHashes(read.plan, { before: hashesOf(sync, found.hashes), after: wanted });
  return totals(found.parts).rows === hashes.length && (await engine.count(missing)) === 0
    ? found
    : undefined;
}

function hashesOf({ read }: KeyedSync, parts: readonly HashesPart[]): string {
  return hashesIn(
    read.plan,
    parts.map(({ file }) => file),
  );
}
