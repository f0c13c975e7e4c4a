// A destination records where its rows came from, so that two stores cannot take turns at filling it.
import type { Connections } from '../connectors/connections.ts';
import { LugeError } from '../core/errors.ts';
import type { Manifest } from '../log/manifest.ts';
import { sourceOf } from '../log/source-address.ts';
import type { Destination, SharedTable } from '../settings/shared-table.ts';
import { digest } from '../system/digest.ts';

/** The fingerprint of the source behind a log. For a received folder it covers the folder's own address too. */
export function originOf(connections: Connections, table: SharedTable, head: Manifest | undefined): string {
  const address = connections.address(table.source);
  if (!table.received) return sourceOf(head) ?? address;
  return digest([address, table.root, table.folder.toLowerCase(), sourceOf(head)]);
}

/** `copy` says what was filled, and `elsewhere` which setting would move it. */
export function otherOrigin(
  { share, name }: SharedTable,
  destination: Destination,
  copy: string,
  elsewhere: 'schema' | 'prefix',
): LugeError {
  return new LugeError(
    'other-source',
    `${copy} was filled from another folder, whose source has another address than this share's.`,
    `Give the destination another "${elsewhere}". To replace those rows with this share's, run "luge apply --force" or "luge backfill ${share}/${name} --destination ${destination.name}".`,
  );
}
