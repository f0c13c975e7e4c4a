import type { Connections } from '../connectors/connections.ts';
import { fromFailure, LugeError } from '../core/errors.ts';
import { overridesFolder, recordIn } from '../overrides/record.ts';
import type { Outcome } from '../recipients/added/add.ts';
import { addedTo, entryOf, requireNotInFile } from '../recipients/added/added-destinations.ts';
import { AddedList } from '../recipients/added/added-list.ts';
import type { Home } from '../recipients/added/draft.ts';
import { externalIdOf, forgetExternalId } from '../recipients/added/external-ids.ts';
import { pageOf, type DestinationPage } from '../recipients/added/listing.ts';
import { rekey, type Rekeyed } from '../recipients/added/rekey.ts';
import type { DestinationUpkeep } from '../scheduler/destination-upkeep.ts';
import { shareWorkflowId } from '../scheduler/workflow-ids.ts';
import {
  destinationPatch,
  destinationQuery,
  newDestinations,
  type DestinationPatch,
  type DestinationQuery,
  type NewDestination,
} from '../settings/added-destination.ts';
import type { DestinationSettings } from '../settings/destination.ts';
import { requireSettings } from '../settings/parse.ts';
import type { Share } from '../settings/share.ts';
import { folderName } from '../settings/values.ts';
import type { Temporal } from '../worker/temporal.ts';
import { ActionRecord } from './action-record.ts';
import { clientError } from './client-error.ts';
import type { ShareClient } from './share-client.ts';
import { UpkeepClient } from './upkeep-client.ts';

interface TableOption {
  /** All that the destination gets, by default. */
  readonly table?: string;
}

/**
 * The destinations of a running share that no file lists. They are written straight to its store, so that no credential
 * enters Temporal. Every call is safe to repeat. What needs DuckDB or a driver is imported only when it is called.
 */
export class DestinationsClient {
  constructor(
    private readonly temporal: Temporal,
    private readonly share: ShareClient,
    private readonly connections: () => Promise<Connections>,
  ) {}

  /** Tests the destination, and stores it unless that fails. */
  add(name: string, destination: NewDestination): Promise<Outcome> {
    return this.addAll({ [name]: destination });
  }

  /** Adds all of them, or none. */
  async addAll(destinations: Readonly<Record<string, NewDestination>>): Promise<Outcome> {
    const given = requireSettings(newDestinations, destinations);
    return this.changing(async (list) =>
      (await import('../recipients/added/add.ts')).addDestinations(list, given),
    );
  }

  /** Tries all that `add` would, and stores nothing. It throws as `add` would, and gives the warnings. */
  async test(name: string, destination: NewDestination): Promise<readonly string[]> {
    const given = requireSettings(newDestinations, { [name]: destination });
    const { addDestinations } = await import('../recipients/added/add.ts');
    return (await addDestinations(await this.openList(), given, true)).warnings;
  }

  /** Given the settings that `list` gave as `basis`, it is a conflict if they have changed since. */
  async update(
    name: string,
    patch: DestinationPatch,
    { basis }: { basis?: DestinationSettings } = {},
  ): Promise<Outcome> {
    const given = requireSettings(destinationPatch, patch);
    return this.changing(async (list) =>
      (await import('../recipients/added/update.ts')).updateDestination(list, name, given, basis),
    );
  }

  /** Deletes its credentials, and ends its Delta Sharing tokens. What was delivered stays. */
  remove(name: string): Promise<Outcome> {
    return this.changing(async (list) => {
      const { connections, share } = list.home;
      if (!entryOf(await list.document.read(), name)) requireNotInFile(share, name);
      const { destinationId, Tokens } = await import('../sharing/tokens.ts');
      // First, so that they cannot outlast it and open a later destination of the same name.
      if (!Object.hasOwn(share.destinations, name))
        await (
          await Tokens.open(connections, share)
        ).revoke(({ destination }) => destination === destinationId(share, name));
      await forgetExternalId(connections, share, name);
      const [changed, unchanged] = (await list.delete(name)) ? [[name], []] : [[], [name]];
      return { changed, unchanged, warnings: [] };
    });
  }

  /** Writes what a folder has as a new version, for each table that has an increment there. */
  compact(name: string, { table }: TableOption = {}): Promise<DestinationUpkeep> {
    return this.upkeep(name).compact(table);
  }

  /** Backfills any destination, and then deletes all that it was delivered before. */
  takeBack(name: string, { table }: TableOption = {}): Promise<DestinationUpkeep> {
    return this.upkeep(name).takeBack(table);
  }

  /**
   * Deletes what was delivered to any destination, and then removes it from the running share. After a failure it
   * stays, paused, so that the call can be repeated.
   */
  async purge(name: string): Promise<DestinationUpkeep> {
    const upkeep = await this.upkeep(name).purge();
    if (upkeep.failures.length > 0) return upkeep;
    const { share, revision } = await this.share.settings();
    const { [name]: inFile, ...destinations } = share.destinations;
    if (inFile) await this.share.configure({ ...share, destinations }, revision);
    else await this.remove(name);
    return upkeep;
  }

  /** One page, with the config file's destinations too. */
  async list(query: DestinationQuery = {}): Promise<DestinationPage> {
    const given = requireSettings(destinationQuery, query);
    const home = await this.home();
    return pageOf(home, await addedTo(home.connections, home.share), given);
  }

  /** The id that a recipient's AWS role must require. It can be had before the destination is added. */
  async externalId(name: string): Promise<string> {
    const { connections, share } = (await this.openList()).home;
    return externalIdOf(connections, share, requireSettings(folderName, name));
  }

  /** Encrypts every stored credential, the share's edits and its record of actions with the first of the keys. */
  async rekey(): Promise<Rekeyed> {
    const failure = await this.share.keepOverrides();
    const list = await this.openList();
    const rekeyed = await rekey(list);
    await (await ActionRecord.open(list.home.connections, list.home.share)).rekey();
    if (failure) throw fromFailure(failure);
    await recordIn(await overridesFolder(list.home.connections, list.home.share)).forgetEarlier();
    return rekeyed;
  }

  /** The share is told even where nothing changed, as an earlier call may have been cut off before it could tell. */
  private async changing(change: (list: AddedList) => Promise<Outcome>): Promise<Outcome> {
    const outcome = await change(await this.openList());
    const { name } = this.share;
    await this.temporal.client.workflow
      .getHandle(shareWorkflowId(name))
      .signal('rosterChanged')
      .catch((error: unknown) => {
        const { code, message } = clientError(error, name);
        throw new LugeError(
          code,
          `The change is stored, but the share was not told. ${message}`,
          'Repeat it.',
        );
      });
    return outcome;
  }

  private upkeep(name: string): UpkeepClient {
    return new UpkeepClient(this.temporal, this.share, this.connections, name);
  }

  private async openList(): Promise<AddedList> {
    const home = await this.home();
    if (home.share.store !== undefined) return AddedList.open(home);
    throw new LugeError(
      'usage',
      `Share "${home.share.name}" reads a received folder, so it has no store of its own to keep destinations in.`,
      'List them in the config file.',
    );
  }

  private async home(): Promise<Home<Share>> {
    await this.share.requireRunning();
    return { connections: await this.connections(), share: (await this.share.settings()).share };
  }
}
