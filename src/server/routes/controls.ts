import type { ShareClient } from '../../client/share-client.ts';
import { LugeError } from '../../core/errors.ts';
import { describeNotKept } from '../../client/keep-overrides.ts';
import { describeScope, type Scope } from '../../scheduler/scope.ts';
import { route, runningShare, type Route } from '../route.ts';
import { accepted, reach, scope, type Accepted, type Reach } from '../schemas/controls.ts';

interface Control {
  readonly id: string;
  readonly title: string;
  readonly summary: string;
  readonly send: (share: ShareClient, scope: Scope) => Promise<Accepted | undefined>;
}

const controls: readonly Control[] = [
  {
    id: 'sync',
    title: 'Ask for a sync',
    summary: 'Sync now, through to the destinations',
    send: asking('sync'),
  },
  {
    id: 'backfill',
    title: 'Ask for a backfill',
    summary: 'Deliver afresh as a new version, or rebuild one destination from the files',
    send: asking('backfill'),
  },
  {
    id: 'verify',
    title: 'Ask for a verification',
    summary: 'Sync, and compare every copy with the source',
    send: asking('verify'),
  },
  {
    id: 'repair',
    title: 'Ask for a repair',
    summary: 'Verify, and put right each copy that differs, which may delete rows from it',
    send: asking('verify', { repair: true }),
  },
  {
    id: 'compact',
    title: 'Ask for a compaction',
    summary: 'Write the latest state as a new version, from the files',
    send: asking('compact'),
  },
  { id: 'pause', title: 'Pause', summary: 'Stop work', send: pause },
  { id: 'resume', title: 'Resume', summary: 'Lift the pause of exactly this part', send: resume },
];

export const controlRoutes: readonly Route[] = [
  ...controls.map(({ id, title, summary, send }) =>
    route({
      id,
      method: 'POST',
      path: `/shares/:share/${id}`,
      summary: `${summary}. It answers once the share has accepted`,
      input: scope,
      answer: accepted,
      recordAs: (_, { table, destination }) => ({ title, tables: table, destinations: destination }),
      handle: async (backend, { share }, part) => (await send(backend.client.share(share), part)) ?? {},
    }),
  ),
  route({
    id: 'getReach',
    method: 'GET',
    path: '/shares/:share/reach',
    summary: 'Whether a backfill or a verification would read the source, and which tables it would skip',
    input: scope,
    answer: reach,
    handle: async (backend, { share }, part) => reachOf(await runningShare(backend, share), part),
  }),
];

function asking(action: 'sync' | 'backfill' | 'verify' | 'compact', options = {}): Control['send'] {
  return async (share, part) => void (await share.request(action, part, { ...options, wait: false }));
}

async function pause(share: ShareClient, part: Scope): Promise<Accepted> {
  const unkept = await share.pause(part);
  return { warning: unkept && describeNotKept(share.name, unkept) };
}

/** It fails only where it has changed nothing. */
async function resume(share: ShareClient, part: Scope): Promise<Accepted> {
  const hadPause = (await share.pauses()).some(
    ({ table, destination }) => table === part.table && destination === part.destination,
  );
  const unkept = await share.resume(part);
  const warnings = unkept ? [describeNotKept(share.name, unkept)] : [];
  if (await isHeld(share, part)) {
    const message = `Another pause still holds ${describeScope(share.name, part)}.`;
    const hint = 'Resume what it is a part of, or take "paused: true" out of the file.';
    if (!hadPause) throw new LugeError('paused', message, hint);
    warnings.unshift(`Its own pause is lifted. ${message} ${hint}`);
  }
  return { warning: warnings.join(' ') || undefined };
}

async function isHeld(share: ShareClient, part: Scope): Promise<boolean> {
  const { paused, tables, destinations } = await share.status(part);
  if (part.table === undefined)
    return paused || (part.destination !== undefined && destinations[0]?.state === 'paused');
  const [copy] = part.destination === undefined ? tables : destinations;
  return copy?.health.reasons.includes('paused') ?? paused;
}

async function reachOf(share: ShareClient, part: Scope): Promise<Reach> {
  const [{ tables, destinations }, { share: settings }] = await Promise.all([
    share.status(part, part.destination === undefined ? { limit: 0 } : {}),
    share.heldSettings(),
  ]);
  const copies = [...tables, ...destinations.flatMap((destination) => destination.tables)];
  const paused = copies.filter(({ health }) => health.reasons.includes('paused')).map(({ name }) => name);
  return {
    readsSource: settings.store !== undefined && part.destination === undefined,
    paused: [...new Set(paused)].sort(),
  };
}
