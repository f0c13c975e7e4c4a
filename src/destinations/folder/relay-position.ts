// How far a recipient has followed the share's log. Each entry of their own log records that, in `position.followed`.
// A delivery with no rows for them must write nothing to their folder, so it is recorded in the share's store.
import { unlessDamaged } from '../../log/damage.ts';
import type { Manifest } from '../../log/manifest.ts';
import type { StorePath } from '../../log/store-path.ts';
import { digest } from '../../system/digest.ts';
import type { Recipient } from './recipient.ts';

/** Stored under `bookmarks/`. It never becomes false, so an outdated or lost one only makes a relay repeat work. */
interface SavedRelayPosition {
  /** The `attempt` of the recipient's entry that is up to date as of `followed`. */
  readonly attempt: string;
  readonly followed: string;
  readonly version: number;
}

export interface RelayPosition {
  /** The `deliveryDigest` of the share's delivery that they have reached. Undefined where their log does not tell. */
  readonly followed?: string;
  /** The highest version known to have been delivered there. */
  readonly version: number;
}

export async function readRelayPosition(
  recipient: Recipient,
  last: Manifest | undefined,
): Promise<RelayPosition> {
  const saved = await placeOf(recipient).readJson<SavedRelayPosition>().catch(unlessDamaged);
  const version = saved?.version ?? 0;
  if (!last || version > (last.version?.number ?? 0)) return { version };
  return {
    followed: saved?.attempt === last.attempt ? saved.followed : last.position.followed,
    version,
  };
}

/** Records that the recipient's entry `last` is up to date as of the share's delivery with the digest `followed`. */
export function saveRelayPosition(recipient: Recipient, last: Manifest, followed: string): Promise<void> {
  const saved = {
    attempt: last.attempt,
    followed,
    version: last.version?.number ?? 0,
  };
  return placeOf(recipient).writeJson(saved satisfies SavedRelayPosition);
}

function placeOf({ filter, folder, id }: Recipient): StorePath {
  return filter.notes.at('bookmarks', `${digest([filter.table.share, id, folder.files.url])}.json`);
}
