import { LRUCache } from 'lru-cache';
import type { Engine } from '../engine/engine.ts';
import type { FormatSettings } from '../settings/format.ts';
import { amend } from './amend.ts';
import type { Manifest } from './manifest.ts';
import { readEntries } from './read-log.ts';
import type { TableFolder } from './table-folder.ts';

/** What a version holds, up to an entry. */
interface Tally {
  readonly entry: number;
  readonly snapshotRows: number;
  readonly increments: number;
  readonly incrementRows: number;
}

/** By version, so that a worker reads each entry once. */
const tallies = new LRUCache<string, Tally>({ max: 100_000 });
const entriesAtOnce = 128;

export function hasIncrements({ version, latest }: Manifest): boolean {
  return version !== undefined && latest !== undefined && latest.entry > version.firstEntry;
}

/** Whether the version of `last` has more increments than `compactAfter`, or more rows in them than in its snapshot. */
export async function isCompactionDue(
  folder: TableFolder,
  last: Manifest | undefined,
  compactAfter: number | undefined,
): Promise<boolean> {
  if (compactAfter === undefined || !last?.version || !last.latest || !hasIncrements(last)) return false;
  const { firstEntry } = last.version;
  const key = `${folder.log.url} ${last.log} ${firstEntry}`;
  const known = tallies.get(key);
  let tally =
    known && known.entry <= last.latest.entry
      ? known
      : { entry: firstEntry - 1, snapshotRows: 0, increments: 0, incrementRows: 0 };
  const isDue = (): boolean => tally.increments > compactAfter || tally.incrementRows > tally.snapshotRows;
  while (tally.entry < last.latest.entry && !isDue()) {
    const to = Math.min(tally.entry + entriesAtOnce, last.latest.entry);
    tally = (await readEntries(folder, tally.entry + 1, to)).reduce(withEntry, tally);
  }
  tallies.set(key, tally);
  return isDue();
}

function withEntry(tally: Tally, { entry, delivery }: Manifest): Tally {
  if (!delivery) return { ...tally, entry };
  if (delivery.kind === 'snapshot') return { ...tally, entry, snapshotRows: delivery.rows };
  const { increments, incrementRows } = tally;
  return { ...tally, entry, increments: increments + 1, incrementRows: incrementRows + delivery.rows };
}

/** Begins a version with `snapshot`, a query for the table as it stands at `last`. */
export function compactFrom(
  engine: Engine,
  folder: TableFolder,
  last: Manifest,
  format: FormatSettings,
  snapshot: string,
): Promise<Manifest> {
  const reason = { kind: 'compacted', message: `Version ${last.version?.number} was compacted.` } as const;
  return amend(engine, folder, last, format, { snapshot, reason, restates: last.latest?.entry });
}
