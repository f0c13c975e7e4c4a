// Lists held columns under `allow`, wherever the destination's settings for the table are written.
import { LugeError } from '../core/errors.ts';
import { addedTo, entryOf } from '../recipients/added/added-destinations.ts';
import type { DestinationSettings } from '../settings/destination.ts';
import { includesName, newColumnRule } from '../settings/filter.ts';
import { requireSettings } from '../settings/parse.ts';
import { namedShare } from '../settings/share.ts';
import { withTenantDefaults } from '../settings/tenant-defaults.ts';
import type { LugeClient } from './luge-client.ts';

export interface HeldColumns {
  readonly share: string;
  readonly table: string;
  readonly destination: string;
  readonly columns: readonly string[];
}

export interface Allowance {
  /** The destination has no settings for the table but `tenantDefaults`, so all that inherit those get the columns. */
  readonly everyTenant: boolean;
  save(): Promise<unknown>;
}

export async function planAllowance(client: LugeClient, held: HeldColumns): Promise<Allowance> {
  const { table, destination, columns } = held;
  const running = client.share(held.share);
  await requireHeld(client, held);
  const { share, revision } = await running.settings();
  const added = entryOf(await addedTo(await client.connections(), share), destination);
  const isInFile = Object.hasOwn(share.destinations, destination);
  const own = (isInFile ? share.destinations[destination] : added?.settings)!;
  requireUnlisted(withTenantDefaults(own, share.tenantDefaults, false), held);

  const allowing = ({ tables = {} }: Pick<DestinationSettings, 'tables'>): DestinationSettings['tables'] => ({
    ...tables,
    [table]: { ...tables[table], allow: [...(tables[table]?.allow ?? []), ...columns] },
  });
  const configure = (changed: object): Promise<number> =>
    running.configure(requireSettings(namedShare, { ...share, ...changed }), revision);
  if (!own.tables) {
    const tenantDefaults = { ...share.tenantDefaults, tables: allowing(share.tenantDefaults ?? {}) };
    return { everyTenant: true, save: () => configure({ tenantDefaults }) };
  }
  const tables = allowing(own);
  const destinations = { ...share.destinations, [destination]: { ...own, tables } };
  return {
    everyTenant: false,
    save: () =>
      isInFile
        ? configure({ destinations })
        : client.destinations(share.name).update(destination, { tables }, { basis: own }),
  };
}

/** A name that is not held now would let through whatever column takes it later. */
async function requireHeld(
  client: LugeClient,
  { share, table, destination, columns }: HeldColumns,
): Promise<void> {
  const { destinations } = await client.share(share).status({ table, destination });
  const other = columns.find((column) => !destinations[0]?.tables[0]?.heldBack?.includes(column));
  if (other === undefined) return;
  const message = `"${other}" of "${table}" is not held back from "${destination}".`;
  throw new LugeError('usage', message, '"luge status" names the columns that are.');
}

function requireUnlisted(settings: DestinationSettings, { table, destination, columns }: HeldColumns): void {
  const listed = columns.find((column) => includesName(newColumnRule(settings, table)?.allow ?? [], column));
  if (listed === undefined) return;
  throw new LugeError(
    'conflict',
    `The settings of "${destination}" list "${listed}" already.`,
    'If a sync still holds it back, a hidden column may have taken its name. Take it out, sync, and list it again.',
  );
}
