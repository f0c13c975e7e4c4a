import { mapConcurrently } from '../../core/concurrency.ts';
import { LugeError, toFailure } from '../../core/errors.ts';
import type { Finding } from '../../core/finding.ts';
import type { Job } from '../../core/job.ts';
import { driverFor } from '../../destinations/drivers.ts';
import { checkDestinationFilters } from '../../destinations/filter/check-destination-filters.ts';
import { withJob } from '../../engine/scratch.ts';
import type { Shape } from '../../log/manifest.ts';
import { lastComplete } from '../../log/read/last-complete.ts';
import { openTableFolder } from '../../log/table-folder.ts';
import { receives } from '../../settings/destination.ts';
import type { Share } from '../../settings/share.ts';
import { destinationOf, sharedTables } from '../../settings/shared-table.ts';
import { withTenantDefaults } from '../../settings/tenant-defaults.ts';
import { AddressGuard } from '../../system/address-guard.ts';
import { unlessAborted } from '../../system/unless-aborted.ts';
import { ownName } from './added-destinations.ts';
import type { Draft, Home } from './draft.ts';
import { requireIdEnforced } from './external-ids.ts';
import { OwnConnections, usingConnections } from './own-connections.ts';

/** A recipient's server may take a connection, and then never answer. */
const patienceMinutes = 3;

/**
 * Tries destinations as `luge check` would, and gives their warnings. It throws if any has an error.
 * Without `connect`, only their filters and their webhooks' addresses are tried.
 */
export async function testDrafts(
  home: Home<Share>,
  drafts: readonly Draft[],
  connect = true,
): Promise<string[]> {
  if (drafts.length === 0) return [];
  const shapes = await deliveredShapes(home);
  const found = await mapConcurrently(drafts, 8, async (draft) => {
    const findings = await inTime((job) => testDraft(home, draft, shapes, connect, job)).catch(
      (error: unknown): Finding[] => [{ ...toFailure(error), level: 'error' }],
    );
    return findings.map((finding) => ({ ...finding, message: `${draft.name}: ${finding.message}` }));
  });
  const having = (level: Finding['level']): Finding[] => found.flat().filter((each) => each.level === level);
  const errors = having('error');
  if (errors.length === 0)
    return having('warning').map(({ message, hint }) => `${message} ${hint ?? ''}`.trim());
  const lines = [...new Set(errors.map(({ message }) => message))];
  const more = lines.length > 10 ? [`There are ${lines.length - 10} more.`] : [];
  const hint = `${errors[0]!.hint ?? ''} Nothing was stored.`.trim();
  throw new LugeError('config-invalid', [...lines.slice(0, 10), ...more].join('\n'), hint);
}

export async function inTime<T>(work: (job: Job) => Promise<T>): Promise<T> {
  const timeout = new AbortController();
  const message = `It took more than ${patienceMinutes} minutes.`;
  const late = new LugeError('unavailable', message, 'Check its server, and try again.');
  const timer = setTimeout(() => timeout.abort(late), patienceMinutes * 60_000);
  const { signal } = timeout;
  return unlessAborted(withJob({ signal }, work), signal).finally(() => clearTimeout(timer));
}

function testDraft(
  home: Home<Share>,
  draft: Draft,
  shapes: ReadonlyMap<string, Shape>,
  connect: boolean,
  job: Job,
): Promise<Finding[]> {
  const { name, fresh } = draft;
  return usingConnections(home.connections.including(ownConnectionOf(home, draft)), async (connections) => {
    await fresh.webhook?.requireAllowedHosts(new AddressGuard());
    const isStore = !connections.canBe('target', draft.settings.connection);
    const settings = withTenantDefaults(draft.settings, home.share.tenantDefaults, isStore);
    const destination = destinationOf({ ...home.share, destinations: { [name]: settings } }, name);
    const tables = sharedTables(home.share).filter((table) => receives(destination, table.name));
    const task = { connections, destination, job };
    const findings = await checkDestinationFilters(task, tables, shapes);
    if (tables.length === 0)
      findings.push({ level: 'warning', message: 'It gets no table.', hint: 'List some under "tables".' });
    const isWell = (): boolean => findings.every(({ level }) => level !== 'error');
    if (fresh.connection) await requireIdEnforced(fresh.connection);
    if (connect && isWell()) findings.push(...(await driverFor(task).check(task, tables)));
    return findings.map(({ level, message, hint }) => ({
      level,
      message: connections.redact(message),
      hint: hint && connections.redact(hint),
    }));
  });
}

function ownConnectionOf(
  { connections, share }: Home,
  { name, settings, fresh: { connection }, kept }: Draft,
): OwnConnections {
  if (!connection)
    return OwnConnections.stored(connections, share, { destinations: { [name]: { settings, own: kept } } });
  const found = { type: connection.settings.type, read: () => Promise.resolve(connection) };
  return new OwnConnections((asked) => (asked === ownName(name, 'connection') ? found : undefined));
}

/** The columns of the tables that have been delivered so far. */
async function deliveredShapes({ connections, share }: Home<Share>): Promise<Map<string, Shape>> {
  const found = await mapConcurrently(sharedTables(share), 16, async (table) => {
    const last = await lastComplete(await openTableFolder(connections, table));
    return last ? [[table.name, last.shape] as const] : [];
  });
  return new Map(found.flat());
}
