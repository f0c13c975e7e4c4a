import type { Connections } from '../../connectors/connections.ts';
import { receives } from '../../settings/destination.ts';
import type { Share } from '../../settings/share.ts';
import { destinationOf, sharedTables } from '../../settings/shared-table.ts';
import type { TablesInTarget } from './loaded-table.ts';

/** An added destination may name a connection that the file no longer has. Opening it says so, for that one alone. */
export function mayBeTarget(connections: Connections, name: string): boolean {
  return !connections.has(name) || connections.canBe('target', name);
}

/** A share's destinations that are databases, each with the tables that it gets. */
export function tableDestinations(connections: Connections, share: Share): TablesInTarget[] {
  const tables = sharedTables(share);
  return Object.keys(share.destinations)
    .map((name) => destinationOf(share, name))
    .filter(({ connection }) => mayBeTarget(connections, connection))
    .map((destination) => ({
      connections,
      destination,
      tables: tables.filter(({ name }) => receives(destination, name, share)),
    }));
}
