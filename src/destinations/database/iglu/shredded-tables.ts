import type { LiveTable } from '../../../connectors/target.ts';
import { LugeError } from '../../../core/errors.ts';
import type { Recovery } from '../../../core/outcomes.ts';
import { formatCount } from '../../../core/quantities.ts';
import type { ShreddedTable } from '../load-state.ts';
import type { LoadedTable, RecordedTable } from '../loaded-table.ts';
import { readPositions } from '../position.ts';
import { liveColumn } from '../schema/migrate.ts';

/** Records a table in the root table's position, before anything is written to it. */
export async function claimShredded(
  loaded: LoadedTable,
  wanted: ShreddedTable,
  live: LiveTable | undefined,
  mayBorrow = false,
): Promise<void> {
  const { session, position } = loaded;
  const recorded = position.state.shredded ?? [];
  const before = recorded.find(({ name }) => name === wanted.name);
  const suits = !live || (live.kind === 'table' && liveColumn(session.dialect, live, 'ref_root'));
  const isOurs = !live || (before ? before.kind !== 'borrowed' : await isAnotherRoots(loaded, wanted.name));
  if (!suits || !(isOurs || mayBorrow)) {
    throw new LugeError(
      'not-ours',
      `${session.schema} already has "${wanted.name}", which Luge did not create for entities, and so leaves alone.`,
      suits && wanted.kind === 'family'
        ? 'To load into it as it is, list its schema under "featureFlags.disableRecovery". Or give the destination another "schema".'
        : 'Rename it, or give the destination another "schema".',
    );
  }
  const table = { ...before, ...wanted, kind: isOurs ? wanted.kind : 'borrowed' };
  if (JSON.stringify(table) === JSON.stringify(before)) return;
  await position.commit({ shredded: [...recorded.filter((other) => other !== before), table] });
}

async function isAnotherRoots({ session, position }: LoadedTable, name: string): Promise<boolean> {
  // There may be no table of positions to read yet.
  await position.commit({});
  const positions = [...(await readPositions(session)).values()];
  return positions.some(({ state }) =>
    state?.shredded?.some((table) => table.name === name && table.kind !== 'borrowed'),
  );
}

/** SQL for whether a row of a shredded table came from this root table. */
export function isFromRoot({ session: { dialect }, name }: RecordedTable, row?: string): string {
  return `${row ? `${row}.` : ''}${dialect.quote('ref_root')} = ${dialect.literal(name)}`;
}

/** Brings the recorded counts up to date, so that status needs no query for them. */
export async function countSetAside(loaded: LoadedTable): Promise<void> {
  const { session, position } = loaded;
  const recorded = position.state.shredded ?? [];
  const names = recorded
    .filter(({ kind }) => kind === 'recovery' || kind === 'rejected')
    .map(({ name }) => name);
  if (names.length === 0) return;
  const live = await session.describe(names);
  const counts = new Map(names.map((name) => [name, 0]));
  for (const name of live.keys()) {
    const [[count] = []] = await session.query(
      `SELECT COUNT(*) FROM ${session.table(name)} AS t WHERE ${isFromRoot(loaded, 't')}`,
    );
    counts.set(name, Number(count));
  }
  if (recorded.every(({ name, rows }) => rows === counts.get(name))) return;
  await position.commit({ shredded: recorded.map((table) => ({ ...table, rows: counts.get(table.name) })) });
}

/** The recovery tables that hold entities now. The main table is never behind on their account. */
export function entityRecoveries({ session, position }: LoadedTable): Recovery[] {
  return (position.state.shredded ?? []).flatMap(({ name, kind, rows, reasons = [] }) =>
    kind === 'recovery' && rows ? [{ table: session.dialect.storedName(name), rows, reasons }] : [],
  );
}

export function rejectionWarnings({ session, position }: LoadedTable): string[] {
  return (position.state.shredded ?? []).flatMap(({ name, kind, rows }) =>
    kind === 'rejected' && rows
      ? [
          `${session.dialect.storedName(name)} holds ${formatCount(rows, 'rejected row')} of JSON, each with its reason.`,
        ]
      : [],
  );
}
