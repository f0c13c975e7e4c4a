import type { Connections } from '../connectors/connections.ts';
import { LugeError } from '../core/errors.ts';
import { notesFolder } from '../destinations/followed-folder.ts';
import type { StorePath } from '../log/store-path.ts';
import type { Share } from '../settings/share.ts';
import { rootOf } from '../settings/shared-table.ts';
import { digest } from '../system/digest.ts';

/** Stands for a share in its tokens and in Luge's own URLs. */
export function shareId({ name }: Pick<Share, 'name'>): string {
  return digest(name).slice(0, 12);
}

/** Where a share keeps what every sharing server must know. Those who read its folder may read this, so it names nothing. */
export async function sharingFolder(connections: Connections, share: Share): Promise<StorePath> {
  if (share.store === undefined)
    throw new LugeError(
      'usage',
      `Share "${share.name}" reads a received folder, so it has no store of its own to keep tokens in.`,
      'Ask the sender for a profile, or give the recipient access to the lake destination itself.',
    );
  const home = { received: false, store: share.store, root: rootOf(share) };
  return (await notesFolder(connections, home, 'sharing')).at(shareId(share));
}
