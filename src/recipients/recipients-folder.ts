import type { Connections } from '../connectors/connections.ts';
import { logFolder } from '../log/layout.ts';
import { StorePath } from '../log/store-path.ts';
import type { Share } from '../settings/share.ts';
import { rootOf } from '../settings/shared-table.ts';

/** Enough of a share's settings to find what it keeps in its store. */
export type ShareHome = Pick<Share, 'name' | 'store' | 'prefix'>;

/** Where a share with a store keeps its roster, and how far each recipient has come. */
export async function recipientsFolder(connections: Connections, share: ShareHome): Promise<StorePath> {
  const store = await connections.open('store', share.store!);
  return new StorePath(store, rootOf(share)).at(logFolder, '.recipients', share.name);
}
