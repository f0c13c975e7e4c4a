import { Session } from '../../client/session.ts';
import type { ShareClient } from '../../client/share-client.ts';
import { loadConfig } from '../../config/load-config.ts';
import { limits } from '../../core/limits.ts';
import { describeScope, type Scope } from '../../scheduler/scope.ts';
import { unlessInterrupted } from '../interruption.ts';
import { warnIfNotKept } from '../not-kept.ts';
import type { TargetOptions } from '../options.ts';
import { print, printJson, visible } from '../output.ts';
import { requireSlotGone } from '../slots.ts';
import { parseTarget, runningShares } from '../target.ts';
import { destinationIn, type PurgeOptions } from './destination/upkeep.ts';

export function pause(target: string, options: TargetOptions): Promise<void> {
  return control(target, options, 'answers', async (share, scope) => {
    warnIfNotKept(share.name, await share.pause(scope));
    return 'is paused';
  });
}

export function resume(target: string, options: TargetOptions): Promise<void> {
  return control(target, options, 'answers', async (share, scope) => {
    warnIfNotKept(share.name, await share.resume(scope));
    const { tables, destinations } = await share.status(
      { destination: scope.destination },
      { only: 'paused', limit: limits.destinationsPerShare },
    );
    const parts = [...tables, ...destinations].filter(
      ({ name }) => (scope.destination ?? scope.table ?? name) === name,
    );
    const still = parts.filter(({ state }) => state === 'paused').map(({ name }) => name);
    if (still.length === 0) return 'is resumed';
    return `is resumed, but another pause or "paused: true" still holds ${still.slice(0, 10).join(', ')}`;
  });
}

export async function remove(name: string, options: TargetOptions & PurgeOptions): Promise<void> {
  if (options.purge || options.destination !== undefined)
    return (await import('./destination/commands.ts')).remove(name, destinationIn(options), options);
  return control(name, { ...options, isWholeShare: true }, 'work', async (share, _, session) => {
    const { share: settings } = await share.heldSettings();
    await share.remove();
    await requireSlotGone(session, settings);
    return 'has ended. Its data stays, and "luge apply" starts it again while it is in the file';
  });
}

async function control(
  target: string,
  options: TargetOptions & { readonly isWholeShare?: boolean },
  purpose: 'answers' | 'work',
  act: (share: ShareClient, scope: Scope, session: Session) => Promise<string>,
): Promise<void> {
  const { share, scope } = options.isWholeShare
    ? { share: target, scope: {} }
    : parseTarget(target, options.destination);
  await Session.use(await loadConfig(options.config), {}, async (session) => {
    await runningShares(session, share);
    await session.needWorker(purpose);
    const message = `${describeScope(share, scope)} ${await unlessInterrupted(act(session.client.share(share), scope, session))}.`;
    if (options.json) printJson({ share, ...scope, message });
    else print(visible(message));
  });
}
