// An increment of a `diff` table: the rows whose hash is not the one in its index, and the keys that have gone.
import type { OpenSnapshot, RowReader } from '../../connectors/source.ts';
import { hashColumn } from '../../core/column.ts';
import { both } from '../../core/concurrency.ts';
import { materialize } from '../../engine/materialize.ts';
import { nameList } from '../../engine/sql.ts';
import { totals } from '../../log/next-manifest.ts';
import type { AuditedRead } from '../audit/cursor-sync.ts';
import { matching } from '../difference.ts';
import { saveHashes } from '../hash-files.ts';
import {
  compareWithCopy,
  readRows,
  rowsOf,
  stageChanges,
  stagedIncrement,
  withSnapshot,
  type KeyedSync,
} from '../keyed-sync.ts';
import { partRows } from '../part-stager.ts';
import type { ReadParts } from '../read-parts.ts';
import { requireUniqueKey } from '../select-rows.ts';
import { goneKeys, narrowed, newHashes } from './compare-hashes.ts';
import { differingBuckets, hashesOf, indexOf, type Differences } from './differences.ts';
import { readByHash } from './read-by-hash.ts';
import { hashingOf, hashRows, indexedHashes, newIndex, stageHashes, withChanges } from './row-index.ts';

export async function readDiff(sync: KeyedSync): Promise<AuditedRead> {
  const { engine, read, after, hasMoved } = sync;
  const { source, plan } = read;
  const { token } = after.position;
  const isSameTable = !hasMoved && after.shape.schemaNumber === read.shape.schemaNumber;
  if (!source.openSnapshot || token === undefined || !isSameTable) return readWhole(sync, source);
  const found = await withSnapshot(source.openSnapshot(plan, engine.job), async (snapshot) =>
    snapshot.breakSince(token) === undefined ? readWritten(sync, snapshot, token) : undefined,
  );
  return found ? deliver(sync, found) : readWhole(sync, source);
}

/** Undefined where only the whole table can tell. */
async function readWritten(
  sync: KeyedSync,
  snapshot: OpenSnapshot,
  since: string,
): Promise<Differences | undefined> {
  const { engine, read } = sync;
  const { plan, shape } = read;
  const [written, index] = await both(
    readRows(sync, snapshot, { kind: 'written', since }, true),
    indexOf(sync),
  );
  if (index?.hashing !== hashingOf(plan, written.hashing)) return undefined;
  const { summary, keyIsUnique } = written;
  const { tableRows = 0 } = summary;
  const [indexed, after] = [indexedHashes(plan, index), await hashesOf(sync, written)];
  const before = await materialize(engine, matching(indexed, 'SEMI', after, shape.key));
  const found = {
    index,
    rows: rowsOf(sync, written),
    changes: newHashes(plan, { before, after }),
    tableRows,
    summary,
  };
  const added = matching(after, 'ANTI', before, shape.key);
  const gone = index.rows + (await engine.count(added)) - tableRows;
  // A key that comes twice would hide one that has gone.
  if (gone === 0 && keyIsUnique) return found;

  const keys = partRows((await readRows(sync, snapshot, { kind: 'keys' })).parts, plan.key);
  if (!keyIsUnique) await requireUniqueKey(engine, plan, keys);
  const known = [indexed, added]
    .map((hashes) => `SELECT ${nameList(plan.key)} FROM (${hashes})`)
    .join(' UNION ALL ');
  const deleted = await materialize(
    engine,
    goneKeys(plan, await narrowed(engine, plan, { before: known, after: keys }, 'count')),
  );
  // Otherwise the table has rows that are neither in the index nor newly written.
  if ((await engine.count(deleted)) !== gone) return undefined;
  return { ...found, changes: `${found.changes} UNION ALL ${deleted}` };
}

async function readWhole(sync: KeyedSync, source: RowReader): Promise<AuditedRead> {
  const byHash = await readByHash(sync);
  if (byHash) return deliver(sync, byHash);
  const { plan } = sync.read;
  const [whole, index] = await both(readRows(sync, source, { kind: 'all' }, true), indexOf(sync));
  if (index?.hashing !== hashingOf(plan, whole.hashing)) return startAfresh(sync, whole);
  const tableRows = totals(whole.parts).rows;
  const sides = await differingBuckets(sync, index, whole, tableRows);
  const changes = `${newHashes(plan, sides)} UNION ALL ${goneKeys(plan, sides)}`;
  return deliver(sync, { index, rows: rowsOf(sync, whole), changes, tableRows, summary: whole.summary });
}

/** For a table whose index is damaged, or is of other columns. */
async function startAfresh(sync: KeyedSync, whole: ReadParts): Promise<AuditedRead> {
  const { engine, attempt, read } = sync;
  const files = await compareWithCopy(sync, whole);
  const hashes = whole.hashing
    ? await stageHashes(attempt, whole.hashes)
    : await saveHashes(engine, attempt, hashRows(read.plan, rowsOf(sync, whole)));
  const index = newIndex(hashingOf(read.plan, whole.hashing), hashes, totals(whole.parts).rows);
  const { token, bytesBilled } = whole.summary;
  return stagedIncrement(sync, files, { token, bytesBilled, index });
}

async function deliver(sync: KeyedSync, found: Differences): Promise<AuditedRead> {
  const { engine, attempt, read } = sync;
  const query = await materialize(engine, found.changes);
  const count = await engine.count(query);
  const written = matching(found.rows, 'SEMI', query, read.shape.key);
  const files =
    count === 0
      ? []
      : await stageChanges(sync, written, `SELECT * FROM (${query}) WHERE ${hashColumn} IS NULL`);
  const index = await withChanges(engine, attempt, read.plan, found.index, {
    query,
    count,
    tableRows: found.tableRows,
  });
  const { token, bytesBilled } = found.summary;
  return stagedIncrement(sync, files, { token, bytesBilled, index });
}
