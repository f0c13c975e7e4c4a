import { mapConcurrently } from '../../core/concurrency.ts';
import { isLugeError, LugeError } from '../../core/errors.ts';
import { parseDuration } from '../../core/quantities.ts';
import { sealedIds } from './added-destinations.ts';
import type { AddedList } from './added-list.ts';
import { KeyRing } from './key-ring.ts';
import { Vault } from './vault.ts';

export interface Rekeyed {
  /** How many connections were encrypted again, and how many had the first key already. */
  readonly changed: number;
  readonly unchanged: number;
}

/** No command takes this long from writing credentials to listing them. */
const abandonedAfterMs = parseDuration('1h');

/** Encrypts all of a share's credentials with the first key. One that cannot be opened holds up no other. */
export async function rekey(list: AddedList): Promise<Rekeyed> {
  const { vault, document, home } = list;
  const keys = await KeyRing.load(home.connections.directory);
  await list.deleteUnlisted(
    (await vault.ids()).filter((id) => Vault.writtenAt(id) < Date.now() - abandonedAfterMs),
  );
  const { destinations } = await document.read();
  const owners = new Map(
    Object.entries(destinations).flatMap(([name, entry]) => sealedIds(entry).map((id) => [id, name])),
  );
  const refusals: LugeError[] = [];
  const results = await mapConcurrently(await vault.ids(), 16, (id) =>
    vault.reseal(id, keys, `The credentials of "${owners.get(id) ?? id}"`).catch((error: unknown) => {
      if (!isLugeError(error)) throw error;
      refusals.push(error);
      return false;
    }),
  );
  // Those of a destination that was removed meanwhile may have been written back.
  await list.deleteUnlisted([...owners.keys()]);
  const changed = results.filter(Boolean).length;
  const [first] = refusals;
  if (!first) return { changed, unchanged: results.length - changed };
  const message = `${refusals.length} of ${results.length} could not be encrypted again. ${first.message}`;
  throw new LugeError(first.code, message, first.hint);
}
