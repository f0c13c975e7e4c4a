import { both } from '../core/concurrency.ts';
import type { TableProbe } from '../core/outcomes.ts';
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
  await both(
    tidySlot(share, { connections, job }),
    Promise.resolve(destinations && tidyIfCurrent(connections, { ...share, destinations })),
  );
  const probes = await probeTables(connections, sharedTables(share, tables), job);
  for (const { failure } of probes)
    if (failure) counters.errors.add({ share: share.name, activity: 'probeSource', code: failure.code });
  return probes.map(({ failure, ...probe }) => ({
    ...probe,
    failure: failure && { ...failure, message: connections.redact(failure.message) },
  }));
};
