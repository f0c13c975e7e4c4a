import type { ConnectionSettings } from '../connectors/connections.ts';
import type { Roles } from '../connectors/connector.ts';
import { connectors } from '../connectors/registry.ts';
import { nearest } from '../core/names.ts';
import { deliveredName, receives } from '../settings/destination.ts';
import type { Problem } from '../settings/parse.ts';
import type { Share } from '../settings/share.ts';
import { destinationRoot } from '../settings/shared-table.ts';

const destinationKeys = {
  store: ['prefix', 'format', 'writeOnly', 'keepVersions', 'compactAfter'],
  target: ['schema'],
} as const;

/** Each compares a name with every connection, and only the first few problems are shown. */
const mostSuggestions = 20;

/** Where a share names a connection that is missing, or cannot do what is asked of it. Paths start at the share. */
export function connectionProblems(
  share: Share,
  connections: Readonly<Record<string, ConnectionSettings>>,
): Problem[] {
  const known = new Map(Object.entries(connections));
  let suggestions = 0;
  const canBe = (name: string, role: keyof Roles): boolean =>
    connectors[known.get(name)?.type ?? '']?.open[role] !== undefined;

  function need(path: string[], name: string, roles: (keyof Roles)[], otherwise: string): Problem[] {
    if (roles.some((role) => canBe(name, role))) return [];
    if (known.has(name))
      return [{ path, message: `is "${name}", of type ${known.get(name)?.type}; ${otherwise}` }];
    // It is not repeated, as it may hold a password.
    if (name.includes('://')) return [{ path, message: "is a URL, and must be a connection's name" }];
    const close = suggestions++ < mostSuggestions ? nearest(name, [...known.keys()]) : undefined;
    return [
      {
        path,
        message: `is "${name}", which is not among the connections${close ? `; did you mean "${close}"?` : ''}`,
      },
    ];
  }

  const ends =
    share.store === undefined
      ? need(['source'], share.source, ['store'], 'add "store", to say where its tables are delivered')
      : [
          ...need(
            ['source'],
            share.source,
            ['source'],
            'to load a folder that was delivered to you, leave out "store"',
          ),
          ...need(['store'], share.store, ['store'], 'it must be a folder or a bucket'),
        ];
  const destinations = Object.entries(share.destinations).flatMap(([name, destination]) => {
    const path = ['destinations', name];
    const unusable = need(
      [...path, 'connection'],
      destination.connection,
      ['store', 'target'],
      'it must be a database or a store',
    );
    const other = canBe(destination.connection, 'store') ? 'target' : 'store';
    const misplaced = destinationKeys[other]
      .filter((key) => destination[key] !== undefined)
      .map((key) => ({
        path: [...path, key],
        message: `applies only to a ${other === 'store' ? 'store' : 'database'}`,
      }));
    return unusable.length > 0 ? unusable : misplaced;
  });
  const webhooks = Object.keys(share.webhooks ?? {}).flatMap((name) =>
    need(['webhooks', name], name, ['webhook'], 'it must be of type webhook'),
  );
  return [...ends, ...destinations, ...webhooks, ...sharedFolders(share, (name) => canBe(name, 'store'))];
}

/** Of two destinations with one folder, either could be the first to fill it, with rows meant for the other. */
function sharedFolders(share: Share, isStore: (connection: string) => boolean): Problem[] {
  const owners = new Map<string, string>();
  return Object.entries(share.destinations).flatMap(([name, destination]) => {
    if (!isStore(destination.connection)) return [];
    const root = destinationRoot(destination, share.name);
    for (const table of Object.keys(share.tables).filter((each) => receives(destination, each))) {
      const folder = JSON.stringify([destination.connection, root, deliveredName(destination, table)]);
      const owner = owners.get(folder) ?? name;
      owners.set(folder, owner);
      if (owner === name) continue;
      const message = `would get "${table}" in the folder of "${owner}"; give each its own "prefix"`;
      return [{ path: ['destinations', name], message }];
    }
    return [];
  });
}
