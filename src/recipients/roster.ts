import { LRUCache } from 'lru-cache';
import type { Connections } from '../connectors/connections.ts';
import type { Failure } from '../core/errors.ts';
import { withRecordedTables } from '../discovery/table-record.ts';
import type { DestinationSettings } from '../settings/destination.ts';
import { isRecipient } from '../settings/recipients.ts';
import type { Share } from '../settings/share.ts';
import { withTenantDefaults } from '../settings/tenant-defaults.ts';
import { tenancyRefusal } from '../settings/tenant-problems.ts';
import { digest } from '../system/digest.ts';
import {
  addedDestinations,
  noneAdded,
  type AddedDestination,
  type AddedDestinations,
} from './added/added-destinations.ts';
import { OwnConnections, usingConnections } from './added/own-connections.ts';
import { withStoredDestinations } from './stored-destinations.ts';

const known = new WeakMap<Connections, LRUCache<string, Roster>>();

/**
 * A share's recipients: the destinations that its workflow keeps no state for, and that are served from its store.
 * They are tenants', those with webhooks of their own, those that were added while it ran, and all of a file that has
 * too many for the workflow.
 */
export class Roster {
  /** The share with all its destinations, recipients or not, and with what tenants inherit filled in. */
  readonly share: Share;
  readonly names: readonly string[];
  /** Changes with anything that decides what a recipient gets, or where. */
  readonly stamp: string;

  private constructor(
    private readonly connections: Connections,
    private readonly held: Share,
    private readonly settings: Share,
    private readonly added: AddedDestinations,
  ) {
    const areStored = held.storedDestinations !== undefined;
    const mark = settings.include && { isAdded: true };
    const own = [
      ...Object.entries(settings.destinations).filter(
        ([, destination]) => areStored || isRecipient(destination),
      ),
      // The file has the last word, should it come to use the same name.
      ...Object.entries(added.destinations).flatMap(([name, destination]) =>
        Object.hasOwn(settings.destinations, name)
          ? []
          : [[name, { ...destination.settings, ...mark }] as const],
      ),
    ];
    const all = this.open();
    const isStore = ({ connection }: DestinationSettings): boolean =>
      all.has(connection) && !all.canBe('target', connection);
    const filled = own.map(([name, destination]): [string, DestinationSettings] => [
      name,
      withTenantDefaults(destination, settings.tenantDefaults, isStore(destination)),
    ]);
    this.share = { ...settings, destinations: { ...settings.destinations, ...Object.fromEntries(filled) } };
    this.names = own.map(([name]) => name).sort();
    this.stamp = digest([held, added]);
  }

  /** The settings are the workflow's, or the file's. While nothing has changed, it takes no longer for many than for few. */
  static async read({ ofFile: connections }: Connections, given: Share): Promise<Roster> {
    const settings = await withRecordedTables(connections, given);
    const added =
      settings.store === undefined
        ? noneAdded
        : await (await addedDestinations(connections, settings)).read();
    const rosters = known.get(connections) ?? new LRUCache({ max: 100 });
    const key = digest(settings);
    const last = rosters.get(key);
    const roster =
      last?.added === added
        ? last
        : new Roster(connections, settings, await withStoredDestinations(connections, settings), added);
    known.set(connections, rosters.set(key, roster));
    return roster;
  }

  /** As it would be with one more, of which nothing is stored. */
  including(name: string, entry: AddedDestination): Roster {
    const destinations = { ...this.added.destinations, [name]: entry };
    return new Roster(this.connections, this.held, this.settings, { destinations });
  }

  /** Changes with one recipient's settings or credentials. */
  stampOf(name: string): string {
    return digest([this.share.destinations[name], this.added.destinations[name], this.refusalOf(name)]);
  }

  /** Why a recipient gets nothing. The workflow checks an edit only against the destinations that it holds. */
  refusalOf(name: string): Failure | undefined {
    const destination = this.share.destinations[name];
    return destination && tenancyRefusal(destination, this.share);
  }

  /** Runs `work` with the worker's connections and the recipients' own, and then closes those of the latter that it opened. */
  use<T>(work: (connections: Connections) => Promise<T>): Promise<T> {
    return usingConnections(this.open(), work);
  }

  /** The same connections, for a caller who closes them, and redacts its own errors. */
  open(): Connections {
    return this.connections.including(OwnConnections.stored(this.connections, this.settings, this.added));
  }
}
