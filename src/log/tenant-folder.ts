// Each tenant's rows of a table are a delivery folder of their own, inside the share's `_luge/`. The tenant's
// destinations follow it, and so never read another's rows.
import type { SharedTable } from '../settings/shared-table.ts';
import type { TenantSetting } from '../settings/tenancy-fields.ts';
import { tenantsIn } from '../settings/tenancy.ts';
import { digest } from '../system/digest.ts';
import { logFolder } from './layout.ts';
import { StorePath } from './store-path.ts';
import type { Store } from '../stores/store.ts';
import { tableFolder, type TableFolder } from './table-folder.ts';

/** Destinations with the same tenants have the same folder. */
export function tenantFolderId(tenant: TenantSetting): string {
  return digest(tenantsIn(tenant)).slice(0, 24);
}

/** The parent of a share's tenant folders. No table's name starts with a dot. */
export function tenantsRoot(store: Store, { root, share }: Pick<SharedTable, 'root' | 'share'>): StorePath {
  return new StorePath(store, root).at(logFolder, '.tenants', share);
}

export function tenantFolder(whole: TableFolder, table: SharedTable, id: string): TableFolder {
  return { ...tableFolder(tenantsRoot(whole.files.store, table).at(id), table.name), whole };
}
