// Why a request for part of a share is refused.
import { LugeError } from '../core/errors.ts';
import { nearest } from '../core/names.ts';
import { knownPart } from './recipients.ts';
import { covers, describeScope, type Scope } from './scope.ts';
import type { ShareScheduler } from './share-scheduler.ts';

export function requireKnown(scheduler: ShareScheduler, scope: Scope): void {
  if (scheduler.has(knownPart(scheduler, scope))) return;
  const [kind, name, known] = scheduler.has({ table: scope.table })
    ? ['destination', scope.destination, scheduler.share.destinations]
    : ['table', scope.table, scheduler.share.tables];
  const close = nearest(name ?? '', Object.keys(known));
  const message =
    close === name
      ? `"${name}" does not get the table "${scope.table}".`
      : `Share "${scheduler.share.name}" has no ${kind} "${name}".`;
  throw new LugeError(
    'usage',
    message,
    close && close !== name ? `Did you mean "${close}"?` : 'Run "luge status" to see what it has.',
  );
}

/** The error that says why a scope is paused, if it is. */
export function whyPaused(scheduler: ShareScheduler, scope: Scope): LugeError | undefined {
  if (!scheduler.isPaused(scope)) return undefined;
  const pause = scheduler.pauses.find((candidate) => covers(candidate, scope));
  const message = `${describeScope(scheduler.share.name, pause ?? scope)} is paused${pause ? '' : ' in its settings'}.`;
  return new LugeError(
    'paused',
    message,
    pause ? 'Run "luge resume" on it first.' : 'Remove "paused: true", and apply the file.',
  );
}
