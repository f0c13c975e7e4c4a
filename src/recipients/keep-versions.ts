import type { Connections } from '../connectors/connections.ts';
import type { Job } from '../core/job.ts';
import { keepVersions } from '../retention/keep-versions.ts';
import type { Share } from '../settings/share.ts';
import { ProgressDraft } from './progress-draft.ts';
import { progressOf } from './progress.ts';
import { Roster } from './roster.ts';
import { tenantRecipients } from './tenant-recipients.ts';

/**
 * `keepVersions`, for a share that may have recipients. Only those that are behind are asked what they need. Tenants
 * follow folders of their own, for which the version that was last split stays.
 */
export async function keepVersionsFor(
  connections: Connections,
  settings: Share,
  table: string,
  job: Job,
): Promise<number> {
  const roster = await Roster.read(connections, settings);
  if (roster.names.length === 0) return keepVersions(connections, settings, table, job);
  const draft = new ProgressDraft(await (await progressOf(connections, settings)).read(), roster);
  const { split, version = 0 } = draft.tables.get(table) ?? {};
  const recipients = new Set(roster.names);
  const isAsked = (name: string): boolean => {
    if (!recipients.has(name)) return true;
    const { due, running } = draft.copiesOf(name).get(table) ?? {};
    return !draft.followsSplit(name, table) && (due ?? running) !== undefined;
  };
  const destinations = Object.fromEntries(
    Object.entries(roster.share.destinations).filter(([name]) => isAsked(name)),
  );
  const needed = Math.min(
    version,
    (tenantRecipients(roster).length > 0 ? split?.version : undefined) ?? Infinity,
  );
  return roster.use((own) => keepVersions(own, { ...roster.share, destinations }, table, job, needed));
}
