import { log } from '@temporalio/activity';
import type { Connections } from '../connectors/connections.ts';
import { both } from '../core/concurrency.ts';
import { messageOf } from '../core/errors.ts';
import { listTables, noteTables } from '../discovery/new-tables.ts';
import { deleteSettingsRecord, departuresFromRecord, writeSettingsRecord } from '../log/settings-record.ts';
import { forgetOverrides } from '../overrides/keep.ts';
import { tidyNotes } from '../retention/tidy-notes.ts';
import { forgetRoster } from '../recipients/progress.ts';
import { Roster } from '../recipients/roster.ts';
import {
  forgetStoredDestinations,
  tidyStoredDestinations,
  withStoredDestinations,
} from '../recipients/stored-destinations.ts';
import type { Share } from '../settings/share.ts';
import { trackedTables } from '../settings/shared-table.ts';
import { recordOffer } from '../sharing/offer.ts';
import { endTracking, tidyTracking } from '../sync/tracking/slot-upkeep.ts';
import type { Activity, ActivityContext } from './wrapper.ts';

/** `applied` is the `storedDestinations` of the settings as last applied from a file, if they have been edited since. */
export const recordSettings: Activity<{ share: Share; applied?: string }, void> = async (
  { share, applied },
  context,
) => {
  const { connections } = context;
  await writeSettingsRecord(connections, await withStoredDestinations(connections, share));
  await tidyStoredDestinations(connections, share, [share.storedDestinations, applied], Date.now()).catch(
    warnOfFailure(connections, share),
  );
  const roster = await Roster.read(connections, share);
  // Otherwise it is done with the next plan, as it must not be beside a change of the roster.
  if (roster.names.length === 0) await recordRoster(connections, roster);
  await tidySlot(share, context);
  await noteTables(connections, share, () => listTables(connections, share, context.job)).catch(
    warnOfFailure(connections, share, "Could not note the source's tables"),
  );
};

/** Makes what the store says about destinations agree with those that the share has. */
export function recordRoster(connections: Connections, roster: Roster): Promise<void> {
  const { share } = roster;
  return roster.use(async (own) => {
    await recordOffer(own, share);
    await tidyNotes(own, share).catch(warnOfFailure(connections, share));
  });
}

export const forgetSettings: Activity<{ share: Share; applied?: Share }, void> = async (
  { share, applied },
  { connections, job },
) => {
  const forget = async (): Promise<void> => {
    await forgetOverrides(connections, applied ?? share);
    await recordOffer(connections, { ...share, destinations: {} });
    await deleteSettingsRecord(connections, share);
    await forgetRoster(connections, share);
    await forgetStoredDestinations(connections, share);
    await tidyNotes(connections, { ...share, destinations: {} });
  };
  await both<void, unknown>(
    forget(),
    trackedTables(share).length > 0
      ? endTracking(connections, share, job)
      : tidyTracking(connections, share, job),
  );
};

/** Under old settings it does no harm, but for a comparison that was not needed. */
export function tidySlot(share: Share, { connections, job }: ActivityContext): Promise<void> {
  return tidyTracking(connections, share, job).catch(
    warnOfFailure(connections, share, 'Could not stop tracking'),
  );
}

/**
 * Deletes working files that are no longer needed, but only under the recorded settings: a retried probe may carry
 * old ones.
 */
export async function tidyIfCurrent(connections: Connections, share: Share): Promise<void> {
  try {
    if ((await departuresFromRecord(connections, share)).length === 0) await tidyNotes(connections, share);
  } catch (error) {
    warnOfFailure(connections, share)(error);
  }
}

/** A failure to tidy is only logged: it must hold up no delivery, and the next tick tries again. */
function warnOfFailure(
  connections: Connections,
  { name }: Share,
  words = 'Could not delete working files',
): (error: unknown) => void {
  return (error) => {
    log.warn(words, { share: name, cause: connections.redact(messageOf(error)) });
  };
}
