// A log belongs to the address that its rows were read from, so that staging cannot deliver into production's folder.
import type { SourceTable } from '../connectors/source.ts';
import { LugeError } from '../core/errors.ts';
import type { BackfillRequest } from '../core/outcomes.ts';
import type { SharedTable } from '../settings/shared-table.ts';
import { digest } from '../system/digest.ts';
import type { Manifest } from './manifest.ts';
import type { TableFolder } from './table-folder.ts';

/** The fingerprint of the address that a log goes on from. Undefined until a sync has recorded one. */
export function sourceOf(last: Manifest | undefined): string | undefined {
  return last?.position.accepted ?? last?.position.source;
}

export function isOtherSource(last: Manifest | undefined, address: string): boolean {
  return (sourceOf(last) ?? address) !== address;
}

export function serverOf({ server }: SourceTable): string | undefined {
  return server && digest(server);
}

/** The address's fingerprint to use: the log's own, if `address` is only another route to the same server. */
export function addressIn(last: Manifest | undefined, address: string, table: SourceTable): string {
  const { source = address, server, accepted } = last?.position ?? {};
  return server !== undefined && server === serverOf(table) && accepted !== address ? source : address;
}

/** Refuses a log that was read from another address, unless a person has asked for a backfill. */
export function requireSameSource(
  { files }: TableFolder,
  last: Manifest | undefined,
  { share, name, source }: SharedTable,
  address: string,
  backfill?: BackfillRequest,
): void {
  if (!isOtherSource(last, address) || backfill?.reason.kind === 'requested') return;
  throw new LugeError(
    'other-source',
    `${files.url} was filled from another source: connection "${source}" has another address than the one in its log.`,
    `Check the connection, or deliver to another folder. If the source has moved, run "luge apply --force". To start afresh from this one, run "luge backfill ${share}/${name}".`,
  );
}
