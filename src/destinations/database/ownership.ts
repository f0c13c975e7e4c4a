import { rowHashColumn } from '../../connectors/target-table.ts';
import type { LiveTable, TargetSession } from '../../connectors/target.ts';
import { LugeError } from '../../core/errors.ts';
import { histories } from '../../settings/merges.ts';
import type { LoadState } from './load-state.ts';
import { ownerOf, type LoadedTable } from './loaded-table.ts';
import { readPositions } from './position.ts';
import { liveColumn } from './schema/migrate.ts';

const elsewhere = 'Give the destination another "schema", or the table another name there with "as".';

/** The view and the table that the present settings need. */
export function neededNames({ name, settings, rowsTables }: LoadedTable): string[] {
  return [...new Set([name, rowsTables[settings.history]])];
}

/** Refuses a table that another share loads, and names that are taken by something that Luge did not create. */
export function requireOurs(loaded: LoadedTable): void {
  const { session, settings, destination, name, position, live } = loaded;
  const { owner } = position.state;
  if (owner !== ownerOf(settings, destination) && !destination.adopt) {
    throw new LugeError(
      'not-ours',
      `"${name}" in ${session.schema} is loaded by ${owner} (share/destination).`,
      `${elsewhere} To take the table over, set "adopt: true" on the destination.`,
    );
  }
  if (/^_luge_/i.test(name))
    throw new LugeError('config-invalid', `"${name}" is a name of Luge's own.`, elsewhere);
  for (const needed of neededNames(loaded)) requireFree(loaded, needed, live.get(needed));
}

export function requireFree(
  { session, position }: LoadedTable,
  name: string,
  found: LiveTable | undefined,
): void {
  if (found && !(looksOurs(session, found) && position.state.created.includes(name)))
    throw taken(name, session.schema);
}

/** Someone may have dropped what Luge created, and made a table of their own under its name. */
export function looksOurs({ dialect }: TargetSession, found: LiveTable): boolean {
  return found.kind === 'view' || liveColumn(dialect, found, rowHashColumn.name) !== undefined;
}

/** Records names as this table's, with other changes, before they are created. */
export async function claim(
  loaded: LoadedTable,
  names: readonly string[],
  changes: Partial<LoadState>,
): Promise<void> {
  const { session, name, position } = loaded;
  const before = position.state;
  const fresh = names.filter((wanted) => !before.created.includes(wanted));
  await position.commit({ ...changes, created: [...before.created, ...fresh] });

  // `orders` and `orders_history` may be claiming one name at this moment. At least one of them sees the other.
  const rivals = Object.values(histories).flatMap(({ suffix }) =>
    suffix
      ? [name + suffix, ...(name.toLowerCase().endsWith(suffix) ? [name.slice(0, -suffix.length)] : [])]
      : [],
  );
  const theirs = fresh.length > 0 ? [...(await readPositions(session, rivals)).values()] : [];
  const contested = fresh.find((wanted) => theirs.some(({ state }) => state?.created.includes(wanted)));
  if (!contested) return;
  await position.commit({ created: before.created });
  throw taken(contested, session.schema);
}

function taken(name: string, schema: string): LugeError {
  return new LugeError(
    'not-ours',
    `${schema} already has "${name}", which was not created for this table. Luge leaves it alone.`,
    elsewhere,
  );
}
