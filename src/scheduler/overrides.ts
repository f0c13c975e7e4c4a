// A share's pauses, and the edits that its file lacks. They are kept in its store too, to outlive Temporal's database.
import type { Share } from '../settings/share.ts';
import { rosterHasChanged } from './recipients.ts';
import type { Scope } from './scope.ts';
import type { ShareScheduler } from './share-scheduler.ts';

export interface Overrides {
  /** Without the tables that `include` has added, which have their own record. */
  readonly share: Share;
  /** The settings as last applied from a file, if they have been edited elsewhere since. */
  readonly applied?: Share;
  readonly pauses: readonly Scope[];
}

/** The answer to the `overrides` query. */
export interface RunningOverrides extends Overrides {
  readonly hasEnded: boolean;
}

/** For a share that starts, before any work. */
export function restoreOverrides(
  scheduler: ShareScheduler,
  { applied, pauses }: Omit<Overrides, 'share'>,
): void {
  Object.assign(scheduler, { applied, pauses, kept: undefined });
  // An edit drops the pause of a destination that it cannot account for, unless the share is known to have recipients.
  if (pauses.some(({ destination }) => !scheduler.has({ destination }))) rosterHasChanged(scheduler);
}
