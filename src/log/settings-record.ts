// A digest of the settings that a share last ran with, kept in its store for when Temporal's database is lost.
import type { Connections } from '../connectors/connections.ts';
import { withoutIncluded } from '../settings/included-tables.ts';
import type { Share } from '../settings/share.ts';
import { rootOf } from '../settings/shared-table.ts';
import { digest } from '../system/digest.ts';
import { unlessDamaged } from './damage.ts';
import { logFolder } from './layout.ts';
import { StorePath } from './store-path.ts';

/** Recipients can read it, so it names nothing. */
interface SettingsRecord {
  readonly source: string;
  readonly tables: string;
  readonly destinations: string;
}

/** `options` stands for all the other settings, such as the schedule and `tenantDefaults`. */
export interface SettingsDigests extends SettingsRecord {
  readonly options: string;
}

export async function writeSettingsRecord(connections: Connections, share: Share): Promise<void> {
  await (await placeOf(connections, share))?.writeJson(recordOf(share));
}

export async function deleteSettingsRecord(connections: Connections, share: Share): Promise<void> {
  const place = await placeOf(connections, share);
  await place?.store.delete([place.path]);
}

/** The parts of these settings that are not as the share last ran with: all of them, if the record is damaged. */
export async function departuresFromRecord(connections: Connections, share: Share): Promise<string[]> {
  const recorded = await (
    await placeOf(connections, share)
  )
    ?.readJson<Partial<SettingsRecord>>()
    .catch((error: unknown): Partial<SettingsRecord> => unlessDamaged(error) ?? {});
  return recorded ? departures(recorded, recordOf(share)) : [];
}

export function departures<Digests extends SettingsRecord>(
  recorded: Partial<Digests>,
  now: Digests,
): string[] {
  return (Object.keys(now) as (keyof Digests & string)[]).filter((part) => now[part] !== recorded[part]);
}

export function digestsOf(share: Share): SettingsDigests {
  const { source, format, tables, destinations, ...options } = share;
  return { ...recordOf(share), options: digest(inKeyOrder(options)) };
}

function recordOf(share: Share): SettingsRecord {
  const { source, format, tables, destinations } = withoutIncluded(share);
  return {
    source: digest(source),
    tables: digest(inKeyOrder({ format, tables })),
    destinations: digest(inKeyOrder(destinations)),
  };
}

function inKeyOrder(value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.entries(value)
    .filter(([, setting]) => setting !== undefined)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, setting]) => [key, inKeyOrder(setting)]);
}

/** No table's name starts with a dot. */
async function placeOf(connections: Connections, share: Share): Promise<StorePath | undefined> {
  if (share.store === undefined) return undefined;
  return new StorePath(await connections.open('store', share.store), rootOf(share)).at(
    logFolder,
    `.share-${share.name}.json`,
  );
}
