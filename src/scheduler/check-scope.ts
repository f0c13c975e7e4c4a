// Why a request for part of a share is refused.
import { LugeError } from '../core/errors.ts';
import { nearest } from '../core/names.ts';
import type { Share } from '../settings/share.ts';
import { knownPart } from './recipients.ts';
import { covers, describeScope, type Scope } from './scope.ts';
import type { ShareScheduler } from './share-scheduler.ts';

export function requireKnown(scheduler: ShareScheduler, scope: Scope): void {
  if (!scheduler.has(knownPart(scheduler, scope))) throw unknownScope(scheduler.share, scope);
}

/** For a scope that the share does not have. */
export function unknownScope(share: Share, scope: Scope): LugeError {
  const [kind, name, known] =
    scope.table === undefined || Object.hasOwn(share.tables, scope.table)
      ? ['destination', scope.destination, share.destinations]
      : ['table', scope.table, share.tables];
  const close = nearest(name ?? '', Object.keys(known));
  const message =
    close === name
      ? `"${name}" does not get the table "${scope.table}".`
      : `Share "${share.name}" has no ${kind} "${name}".`;
  return new LugeError(
    'usage',
    message,
    close && close !== name ? `Did you mean "${close}"?` : 'Run "luge status" to see what it has.',
  );
}

/** The error that says why a scope is paused, if it is. */
export function whyPaused(scheduler: ShareScheduler, scope: Scope): LugeError | undefined {
  if (!scheduler.isPaused(scope)) return undefined;
  const pause = scheduler.pauses.find((candidate) => covers(candidate, scope));
  return pausedError(scheduler.share.name, scope, pause);
}

/** Without a `pause`, it is the settings that hold it. */
export function pausedError(share: string, scope: Scope, pause?: Scope): LugeError {
  const message = `${describeScope(share, pause ?? scope)} is paused${pause ? '' : ' in its settings'}.`;
  return new LugeError(
    'paused',
    message,
    pause ? 'Run "luge resume" on it first.' : 'Remove "paused: true", and apply the file.',
  );
}
