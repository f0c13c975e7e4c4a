import { tenantFolderId } from '../log/tenant-folder.ts';
import { tenantsIn } from '../settings/tenancy.ts';
import type { Roster } from './roster.ts';

export interface TenantRecipient {
  readonly name: string;
  readonly tenants: readonly string[];
  /** The id of its tenant folder. */
  readonly folder: string;
}

const known = new WeakMap<Roster, readonly TenantRecipient[]>();

/** The recipients that have a `tenant`. */
export function tenantRecipients(roster: Roster): readonly TenantRecipient[] {
  const found =
    known.get(roster) ??
    roster.names.flatMap((name) => {
      const { tenant } = roster.share.destinations[name]!;
      return tenant === undefined ? [] : { name, tenants: tenantsIn(tenant), folder: tenantFolderId(tenant) };
    });
  known.set(roster, found);
  return found;
}
