import { mapConcurrently } from '../../core/concurrency.ts';
import { isLugeError } from '../../core/errors.ts';
import type { RevisedDocument } from '../../log/revised-document.ts';
import { sameSettings } from '../../settings/changes.ts';
import type { DestinationSettings } from '../../settings/destination.ts';
import type { Share } from '../../settings/share.ts';
import { tenantsIn } from '../../settings/tenancy.ts';
import {
  addedDestinations,
  entryOf,
  ownUses,
  sealedIds,
  type AddedDestination,
  type AddedDestinations,
  type OwnUse,
  type SealedConnection,
} from './added-destinations.ts';
import { outlineOf, type Draft, type Home } from './draft.ts';
import { Vault } from './vault.ts';

/**
 * A share's added destinations together with their credentials. Those are written before the list names them,
 * and deleted once it no longer does, so that any step can be cut off.
 */
export class AddedList {
  private constructor(
    readonly home: Home<Share>,
    readonly document: RevisedDocument<AddedDestinations>,
    readonly vault: Vault,
  ) {}

  static async open(home: Home<Share>): Promise<AddedList> {
    const { connections, share } = home;
    return new AddedList(
      home,
      await addedDestinations(connections, share),
      await Vault.open(connections, share),
    );
  }

  /** Whether storing the draft would change nothing. */
  async holds({ name, settings, fresh, kept }: Draft, entry: AddedDestination): Promise<boolean> {
    if (!sameSettings(comparable(entry.settings), comparable(settings))) return false;
    for (const use of ownUses) {
      const [own, id] = [fresh[use], entry.own?.[use]?.id];
      const isSame =
        own && id
          ? sameSettings(await this.vault.get(name, id), own.written)
          : !own && kept?.[use]?.id === id;
      if (!isSame) return false;
    }
    return true;
  }

  /**
   * Stores drafts in one step. `choose` is given the list as it then stands, and those that it does not have yet.
   * It gives the ones to store, or throws.
   */
  async save(
    drafts: readonly Draft[],
    choose: (added: AddedDestinations, pending: readonly Draft[]) => Promise<readonly Draft[]>,
  ): Promise<void> {
    const entries = new Map(
      await mapConcurrently(drafts, 16, async (draft) => [draft.name, await this.seal(draft)] as const),
    );
    const touched = new Set([...entries.values()].flatMap(sealedIds));
    const change = async (added: AddedDestinations): Promise<AddedDestinations> => {
      const pending = drafts.filter(({ name }) => !sameSettings(entryOf(added, name), entries.get(name)));
      const chosen = await choose(added, pending);
      for (const id of chosen.flatMap(({ name }) => sealedIds(entryOf(added, name)))) touched.add(id);
      const changed = Object.fromEntries(chosen.map(({ name }) => [name, entries.get(name)!]));
      return chosen.length === 0 ? added : { destinations: { ...added.destinations, ...changed } };
    };
    try {
      await this.document.update(change);
    } catch (error) {
      // After any failure but a refusal, the list may yet come to name them.
      if (!isLugeError(error, 'unavailable') && isLugeError(error)) await this.deleteUnlisted([...touched]);
      throw error;
    }
    await this.deleteUnlisted([...touched]);
  }

  /** False if there was no such destination. Either way, none of its credentials is left. */
  async delete(name: string): Promise<boolean> {
    const ids = await this.vault.ids(name);
    let wasThere = false;
    await this.document.update((added) => {
      const entry = entryOf(added, name);
      if (!entry) return added;
      wasThere = true;
      ids.push(...sealedIds(entry));
      return {
        destinations: Object.fromEntries(
          Object.entries(added.destinations).filter(([each]) => each !== name),
        ),
      };
    });
    await this.deleteUnlisted(ids);
    return wasThere;
  }

  async deleteUnlisted(ids: readonly string[]): Promise<void> {
    const listed = new Set(Object.values((await this.document.read()).destinations).flatMap(sealedIds));
    await this.vault.delete([...new Set(ids)].filter((id) => !listed.has(id)));
  }

  private async seal(draft: Draft): Promise<AddedDestination> {
    const own: Partial<Record<OwnUse, SealedConnection>> = { ...draft.kept };
    for (const use of ownUses) {
      const fresh = draft.fresh[use];
      if (fresh)
        own[use] = { ...outlineOf(draft, use)!, id: await this.vault.put(draft.name, fresh.written) };
    }
    return { settings: draft.settings, ...(Object.keys(own).length > 0 && { own }) };
  }
}

/** A flag gives a tenant as text, and JSON may give the same as a number. */
function comparable({ tenant, ...settings }: DestinationSettings): DestinationSettings {
  return { ...settings, tenant: tenant === undefined ? undefined : tenantsIn(tenant) };
}
