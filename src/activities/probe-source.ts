import type { Connections } from '../connectors/connections.ts';
import { both } from '../core/concurrency.ts';
import { toFailure } from '../core/errors.ts';
import type { TableProbe } from '../core/outcomes.ts';
import { Roster } from '../recipients/roster.ts';
import { expectsRecipients } from '../settings/recipients.ts';
import type { Share } from '../settings/share.ts';
import { sharedTables } from '../settings/shared-table.ts';
import { probeTables } from '../sync/probe-tables.ts';
import { counters } from './counters.ts';
import { tidyIfCurrent, tidySlot } from './settings-record.ts';
import type { Activity } from './wrapper.ts';

export interface ProbeInput {
  readonly share: Share;
  /** All of them when absent. */
  readonly tables?: readonly string[];
}

export const probeSource: Activity<ProbeInput & Partial<Pick<Share, 'destinations'>>, TableProbe[]> = async (
  { share, tables, destinations },
  { connections, job },
) => {
  const [, hasRecipients] = await both(
    tidySlot(share, { connections, job }),
    Promise.resolve(destinations && tidyUnlessRecipients(connections, { ...share, destinations })),
  );
  const probes = await probeTables(connections, sharedTables(share, tables), job);
  for (const { failure } of probes)
    if (failure) counters.errors.add({ share: share.name, activity: 'probeSource', code: failure.code });
  return probes.map(({ failure, ...probe }, index) => ({
    ...probe,
    ...(index === 0 && hasRecipients && { hasRecipients }),
    failure: failure && { ...failure, message: connections.redact(failure.message) },
  }));
};

/** Says whether the share has recipients. Their notes are tidied when the roster changes, so that a tick stays cheap. */
async function tidyUnlessRecipients(connections: Connections, share: Share): Promise<boolean> {
  if (expectsRecipients(share)) return true;
  // Where the store cannot be read at all, each table's probe says so. A damaged roster is for the plan to report.
  const roster = await Roster.read(connections, share).catch((error: unknown) => toFailure(error));
  if ('code' in roster) return roster.code === 'delivery-damaged';
  if (roster.names.length === 0) await tidyIfCurrent(connections, share);
  return roster.names.length > 0;
}
