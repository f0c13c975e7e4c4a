// Works out which tables a share's `include` means now.
import type { Connections } from '../connectors/connections.ts';
import type { TableName } from '../connectors/source.ts';
import { firstLines } from '../core/first-lines.ts';
import type { Job } from '../core/job.ts';
import { limits } from '../core/limits.ts';
import { firstNames } from '../core/names.ts';
import { formatSize } from '../core/quantities.ts';
import type { SearchResult } from '../scheduler/inclusion.ts';
import { isIncluded, qualifiedName } from '../settings/include.ts';
import { includedIn, withIncluded, type IncludedTables } from '../settings/included-tables.ts';
import type { Share } from '../settings/share.ts';
import { listTables, noteTables } from './new-tables.ts';
import { proposeTables, type Proposal } from './propose-tables.ts';
import { Room } from './room.ts';
import {
  amongMarks,
  markOf,
  presentTables,
  readRecord,
  updateRecord,
  withSettings,
  type RecordedTable,
  type TableRecord,
} from './table-record.ts';
import { unlistedTables } from './unlisted-tables.ts';

const goneToldForMs = 7 * 86_400_000;

/** So that a full share can still be edited. */
const spareBytes = 10_000;

/** They are kept in the workflow. */
const [mostWarnings, longestWarning] = [20, 1000];

const shareIsFull = `A share holds ${limits.tablesPerShare} tables and ${formatSize(limits.shareBytes)} of settings. Narrow "include", or split the share.`;

interface Search {
  readonly record: TableRecord;
  readonly warnings: readonly string[];
}

/** Records the tables before the share has them, so that none is ever delivered under a name that is then forgotten. */
export async function includeTables(connections: Connections, share: Share, job: Job): Promise<SearchResult> {
  const all = await listTables(connections, share, job);
  await noteTables(connections, share, () => Promise.resolve(all));
  let warnings: readonly string[] = [];
  const record = await updateRecord(connections, share, async (latest) => {
    const found = await search(connections, share, latest, all, job);
    ({ warnings } = found);
    return found.record;
  });
  return { tables: sharedOf(share, record), warnings };
}

/** What `includeTables` would give, with nothing written. */
export async function previewInclusion(
  connections: Connections,
  share: Share,
  all: readonly TableName[],
  job: Job,
): Promise<SearchResult> {
  const before = withSettings(await readRecord(connections, share), share);
  const { record, warnings } = await search(connections, share, before, all, job);
  return { tables: sharedOf(share, record), warnings };
}

/** Those that the share runs with come first, so that they are not the ones to give way to a limit. */
function sharedOf(share: Share, record: TableRecord): IncludedTables {
  const running = includedIn(share);
  const present = Object.entries(includedIn(withIncluded(share, presentTables(record)))).sort(
    ([a], [b]) => Number(Object.hasOwn(running, b)) - Number(Object.hasOwn(running, a)),
  );
  const room = new Room(withIncluded(share));
  return Object.fromEntries(present.filter((entry) => room.take(...entry)));
}

async function search(
  connections: Connections,
  share: Share,
  before: TableRecord,
  all: readonly TableName[],
  job: Job,
): Promise<Search> {
  const now = Date.now();
  const included = new Map(Object.entries(before.included));
  for (const name of await droppedTables(connections, share, before, all, job))
    included.set(name, { ...included.get(name)!, goneAt: now });
  const remaining = { ...before, included: Object.fromEntries(included) };
  const shared = sharedOf(share, remaining);

  const isReserved = amongMarks(before, before.reserved.sources);
  const sources = new Set(Object.values(shared).map(({ source }) => source));
  const matching = unlistedTables(share, all).filter(
    (table) => isIncluded(share.include, qualifiedName(table)) && !sources.has(qualifiedName(table)),
  );
  const refused = new Map<string, string[]>();
  const refuse = (source: string, reason: string): void =>
    void (refused.get(reason)?.push(source) ?? refused.set(reason, [source]));
  const room = new Room(withIncluded(share, shared), spareBytes);
  const wanted: TableName[] = [];
  for (const table of matching) {
    const source = qualifiedName(table);
    if (table.isAmongLoaded)
      refuse(source, 'Luge loads tables into that schema. List any other under "tables".');
    else if (isReserved(table))
      refuse(
        source,
        'What was taken out of "tables" stays out. Put it back, or give "include" a "!" pattern.',
      );
    else if (wanted.length >= room.tables) refuse(source, shareIsFull);
    else wanted.push(table);
  }

  for (const proposal of await propose(connections, share, remaining, wanted, job)) {
    const { source } = proposal;
    if (proposal.obstacle !== undefined) refuse(source, proposal.obstacle);
    else if (!room.take(proposal.name, proposal)) refuse(source, shareIsFull);
    else included.set(proposal.name, { source, settings: proposal.settings });
  }
  const leftOut = [...refused].map(([reason, names]) => `Not included: ${firstNames(names)}. ${reason}`);
  return {
    record: { ...before, included: Object.fromEntries(included) },
    warnings: firstLines([...goneWarning(share, [...included.values()], now), ...leftOut], mostWarnings).map(
      (warning) => warning.slice(0, longestWarning),
    ),
  };
}

/** A table that is only closed to the connection's user may be missing from the list. It stays, and fails as any other. */
async function droppedTables(
  connections: Connections,
  share: Share,
  record: TableRecord,
  all: readonly TableName[],
  job: Job,
): Promise<string[]> {
  const listed = new Set(all.map(qualifiedName));
  const missing = Object.entries(presentTables(record)).filter(([, { source }]) => !listed.has(source));
  if (missing.length === 0) return [];
  const names = missing.map(([, { source }]) => source);
  const found = await (await connections.open('source', share.source)).catalog(names, job);
  const still = new Set(found.map(qualifiedName));
  return missing.flatMap(([name, { source }]) => (still.has(source) ? [] : name));
}

function propose(
  connections: Connections,
  share: Share,
  record: TableRecord,
  wanted: readonly TableName[],
  job: Job,
): Promise<Proposal[]> {
  const reserved = new Set(record.reserved.names);
  const isReserved = (name: string): boolean => reserved.has(markOf(record, name));
  const own = Object.entries(record.included).filter(([name]) => !isReserved(name));
  const taken = new Set(own.map(([name]) => name.toLowerCase()));
  const naming = {
    isTaken: (name: string) => isReserved(name) || taken.has(name.toLowerCase()),
    earlier: new Map(own.map(([name, { source }]) => [source, name])),
  };
  return proposeTables(connections, share, wanted, naming, job);
}

function goneWarning({ include }: Share, tables: readonly RecordedTable[], now: number): string[] {
  const gone = tables.flatMap(({ source, goneAt }) =>
    goneAt !== undefined && now - goneAt < goneToldForMs && isIncluded(include, source) ? source : [],
  );
  return gone.length === 0
    ? []
    : [`Gone from the source, and so no longer shared: ${firstNames(gone)}. What was delivered remains.`];
}
