// What a share that Temporal does not know is to start with.
import type { Connections } from '../connectors/connections.ts';
import { isLugeError, LugeError } from '../core/errors.ts';
import { withRecordedTables } from '../discovery/table-record.ts';
import { unlessDamaged } from '../log/damage.ts';
import { departures, digestsOf } from '../log/settings-record.ts';
import { KeyRing } from '../recipients/added/key-ring.ts';
import { Roster } from '../recipients/roster.ts';
import { withStoredDestinations } from '../recipients/stored-destinations.ts';
import type { Overrides } from '../scheduler/overrides.ts';
import type { Scope } from '../scheduler/scope.ts';
import { sameSettings, settingChanges } from '../settings/changes.ts';
import type { Share } from '../settings/share.ts';
import { editedTwice, lostSettings } from './objections.ts';
import { hiddenName, overridesFolder, recordIn, sealedFor, type OverridesRecord } from './record.ts';

export interface Recalled extends Overrides {
  /** Whether the store told of edits, which now have come back, are in the file, or were given up by force. */
  readonly hadEdits: boolean;
}

type Edited = Required<Pick<Overrides, 'share' | 'applied'>>;

/**
 * Undefined if the store keeps nothing. Throws a `conflict` where something would be lost. As with a running share,
 * `force` gives up the edits and leaves the pauses.
 */
export async function recallOverrides(
  connections: Connections,
  inFile: Share,
  force: boolean,
): Promise<Recalled | undefined> {
  const folder = await overridesFolder(connections, inFile);
  const record = await recordIn(folder).read().catch(unlessDamaged);
  if (!record) {
    if (force) return { share: inFile, pauses: [], hadEdits: true };
    throw new LugeError(
      'conflict',
      `Temporal does not know the share "${inFile.name}", and the record of its pauses and edits, ${folder.url}, is damaged.`,
      'Check that the file has every edit, and "paused: true" on all that must stay paused. Then apply it with --force.',
    );
  }
  if (!record.edits && record.pauses.length === 0) return undefined;
  const settings = (force ? undefined : await editsOf(connections, record, inFile)) ?? { share: inFile };
  const whole = settings.share.include
    ? await withRecordedTables(connections, settings.share)
    : settings.share;
  const pauses = await named(connections, whole, record.pauses);
  return { ...settings, pauses, hadEdits: record.edits !== undefined };
}

/** Undefined if there are none that the file lacks. */
async function editsOf(
  connections: Connections,
  record: OverridesRecord,
  inFile: Share,
): Promise<Edited | undefined> {
  const parts = record.edits ? departures(record.edits.share, digestsOf(inFile)) : [];
  if (parts.length === 0) return undefined;
  const edited = await unsealed(connections, record, inFile.name);
  if (!edited) throw lostSettings(inFile.name, parts, { isSealed: true });
  const { share, applied } = edited;
  if (sameSettings(applied, inFile)) return edited;
  throw editedTwice(inFile.name, settingChanges(applied, inFile), settingChanges(applied, share), {
    isRunning: false,
  });
}

async function unsealed(
  connections: Connections,
  { sealed }: OverridesRecord,
  name: string,
): Promise<Edited | undefined> {
  if (!sealed) return undefined;
  const keys = await KeyRing.load(connections.directory);
  if (!keys.has(sealed.key)) return undefined;
  try {
    const { share, applied } = JSON.parse(keys.open(sealed, sealedFor(name), 'The edits')) as Edited;
    return {
      share: await withStoredDestinations(connections, share),
      applied: await withStoredDestinations(connections, applied),
    };
  } catch (error) {
    if (!isLugeError(error, 'delivery-damaged')) throw error;
    return undefined;
  }
}

/** The pause of a table or destination that the share no longer has is dropped, as an edit drops it. */
async function named(connections: Connections, share: Share, pauses: readonly Scope[]): Promise<Scope[]> {
  const needsRoster = pauses.some(({ destination }) => destination !== undefined);
  const { tables, destinations } = needsRoster ? (await Roster.read(connections, share)).share : share;
  const byDigest = (named: object): Map<string | undefined, string> =>
    new Map(Object.keys(named).map((name) => [hiddenName(share.name, name), name]));
  const [tableNames, destinationNames] = [byDigest(tables), byDigest(destinations)];
  return pauses.flatMap((pause) => {
    const scope = {
      table: tableNames.get(pause.table),
      destination: destinationNames.get(pause.destination),
    };
    return (pause.table && !scope.table) || (pause.destination && !scope.destination) ? [] : scope;
  });
}
