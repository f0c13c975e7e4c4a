// Destinations that do not fit in a workflow's settings lie in the share's store, as one object named by its digest.
import { LRUCache } from 'lru-cache';
import type { Connections } from '../connectors/connections.ts';
import { LugeError } from '../core/errors.ts';
import { unlessDamaged } from '../log/damage.ts';
import type { StorePath } from '../log/store-path.ts';
import type { Share } from '../settings/share.ts';
import { digest } from '../system/digest.ts';
import { recipientsFolder, type ShareHome } from './recipients-folder.ts';

type Destinations = Share['destinations'];

/** Long enough for an edit that is on its way to arrive, and for work under earlier settings to end. */
const graceMs = 3_600_000;

const known = new WeakMap<Connections, LRUCache<string, Destinations>>();

/** Gives the settings for the workflow. */
export async function storeDestinations(connections: Connections, share: Share): Promise<Share> {
  const { destinations } = share;
  const [folder, name] = [await folderOf(connections, share), digest(destinations)];
  await folder.store.delete([folder.at(`${name}.unused`).path]);
  // The name fixes the content, so writing it again can only mend it.
  await folder.at(`${name}.json`).writeJson({ destinations });
  return { ...share, destinations: {}, storedDestinations: name };
}

/** The settings as their author wrote them. */
export async function withStoredDestinations(connections: Connections, settings: Share): Promise<Share> {
  const { storedDestinations: name, ...share } = settings;
  if (name === undefined) return settings;
  const cache = known.get(connections) ?? new LRUCache({ max: 20 });
  const destinations = cache.get(name) ?? (await read(await folderOf(connections, share), name));
  known.set(connections, cache.set(name, destinations));
  return { ...share, destinations };
}

/** Notes when each object was first found unused, and deletes those that have long been so. */
export async function tidyStoredDestinations(
  connections: Connections,
  share: ShareHome,
  inUse: readonly (string | undefined)[],
  now: number,
): Promise<void> {
  if (share.store === undefined) return;
  const folder = await folderOf(connections, share);
  const paths = new Set((await folder.list()).map(({ path }) => path));
  for (const name of new Set(
    [...paths].flatMap((path) => /^(\w+)\.(?:json|unused)$/.exec(path)?.[1] ?? []),
  )) {
    const note = `${name}.unused`;
    if (inUse.includes(name)) {
      if (paths.has(note)) await folder.delete([note]);
      continue;
    }
    const { since } = (await folder.at(note).readJson<{ since: number }>().catch(unlessDamaged)) ?? {};
    if (since === undefined) await folder.at(note).writeJson({ since: now });
    else if (now - since > graceMs) await folder.delete([`${name}.json`, note]);
  }
}

/** For a share that ends. */
export async function forgetStoredDestinations(connections: Connections, share: ShareHome): Promise<void> {
  if (share.store === undefined) return;
  const folder = await folderOf(connections, share);
  const paths = (await folder.list()).map(({ path }) => path);
  if (paths.length > 0) await folder.delete(paths);
}

async function read(folder: StorePath, name: string): Promise<Destinations> {
  const place = folder.at(`${name}.json`);
  const { destinations } =
    (await place.readJson<{ destinations: Destinations }>().catch(unlessDamaged)) ?? {};
  if (destinations && digest(destinations) === name) return destinations;
  throw new LugeError(
    'delivery-damaged',
    `The share's list of destinations, ${place.url}, is missing or has been altered.`,
    'Run "luge apply" to write it again from the file, with --force if the file has other destinations by now.',
  );
}

async function folderOf(connections: Connections, share: ShareHome): Promise<StorePath> {
  return (await recipientsFolder(connections, share)).at('destinations');
}
