import type { Connections } from '../connectors/connections.ts';
import { isLugeError, LugeError } from '../core/errors.ts';
import type { NotesHome } from '../destinations/followed-folder.ts';
import { unlessDamaged } from '../log/damage.ts';
import { digestsOf } from '../log/settings-record.ts';
import { KeyRing, type Sealed } from '../recipients/added/key-ring.ts';
import { withStoredDestinations } from '../recipients/stored-destinations.ts';
import type { Overrides, RunningOverrides } from '../scheduler/overrides.ts';
import { sameSettings } from '../settings/changes.ts';
import { hiddenName, overridesFolder, recordIn, sealedFor, type OverridesRecord } from './record.ts';

/**
 * Makes the store agree with what the share answers. Workers and commands may do so at once: each asks after it has
 * read the record, and again after it has written, so an old answer never has the last word.
 */
export async function keepInStore(
  connections: Connections,
  ask: () => Promise<RunningOverrides>,
): Promise<void> {
  let running = await ask();
  const folder = await overridesFolder(connections, running.applied ?? running.share);
  const document = recordIn(folder);
  if (!(await document.read().catch(unlessDamaged))) await folder.empty();
  for (let hasWritten = true; hasWritten;) {
    hasWritten = false;
    const record = await document.update(async (stored) => {
      running = await ask();
      if (running.hasEnded) return stored;
      const wanted = await recordOf(connections, running);
      if (serves(stored, wanted)) return stored;
      hasWritten = true;
      return wanted;
    });
    if (running.hasEnded) return folder.empty();
    if (!hasWritten && record.edits && !record.sealed)
      throw new LugeError(
        'access-denied',
        `There is no key to encrypt the edits of "${running.share.name}" with.`,
        'Set LUGE_CREDENTIALS_KEY to 32 characters or more, or let Luge read and write .luge/credentials-key.',
      );
  }
}

/** For a share that ends. */
export async function forgetOverrides(connections: Connections, share: NotesHome): Promise<void> {
  await (await overridesFolder(connections, share)).empty();
}

/** A writer with no key leaves what another has sealed. */
function serves(stored: OverridesRecord, { pauses, edits, sealed }: OverridesRecord): boolean {
  return (
    sameSettings({ pauses: stored.pauses, edits: stored.edits }, { pauses, edits }) &&
    (!sealed || sealed.key === stored.sealed?.key)
  );
}

async function recordOf(connections: Connections, overrides: Overrides): Promise<OverridesRecord> {
  const { share, applied } = overrides;
  const hide = (name?: string): string | undefined => name && hiddenName(share.name, name);
  const pauses = overrides.pauses.map(({ table, destination }) => ({
    table: hide(table),
    destination: hide(destination),
  }));
  if (!applied) return { pauses };
  const edits = {
    share: digestsOf(await withStoredDestinations(connections, share)),
    applied: digestsOf(await withStoredDestinations(connections, applied)),
  };
  return { pauses, edits, sealed: await sealedIfPossible(connections, overrides) };
}

/** The lack of a key must not keep the pauses out of the store, nor the fact that there are edits. */
async function sealedIfPossible(
  { directory }: Connections,
  { share, applied }: Overrides,
): Promise<Sealed | undefined> {
  try {
    const keys = await KeyRing.load(directory, { create: true });
    return keys.seal(JSON.stringify({ share, applied }), sealedFor(share.name));
  } catch (error) {
    if (!isLugeError(error)) throw error;
    return undefined;
  }
}
