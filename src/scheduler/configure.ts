// Editing the settings of a running share.
import { z } from 'zod';
import { LugeError } from '../core/errors.ts';
import { sameSettings, tablesToBackfill } from '../settings/changes.ts';
import {
  includedIn,
  withIncluded,
  withoutIncluded,
  type IncludedTables,
} from '../settings/included-tables.ts';
import { requireSettings } from '../settings/parse.ts';
import { expectsRecipients, withoutRecipients } from '../settings/recipients.ts';
import { workflowShare, type Share } from '../settings/share.ts';
import { wantSearch } from './inclusion.ts';
import { markEditedBehind } from './mark-behind.ts';
import { knownPart, rosterHasChanged } from './recipients.ts';
import type { ShareScheduler } from './share-scheduler.ts';

/** The argument of the `configure` update. */
const configuration = z.strictObject({
  share: workflowShare,
  revision: z.int().describe('The revision that the edit started from'),
  fromFile: z.boolean().optional().describe('Set by "luge apply"'),
});

export type Configuration = z.output<typeof configuration>;

export interface RunningSettings {
  readonly share: Share;
  readonly revision: number;
  /** The settings as last applied from a file, if they have been edited elsewhere since. */
  readonly applied?: Share;
  /** Set by the client, which takes these out of `share`. */
  readonly included?: IncludedTables;
}

export function checkConfiguration(scheduler: ShareScheduler, input: unknown): Configuration {
  const edit = requireSettings(configuration, input);
  const { name } = scheduler.share;
  if (edit.share.name !== name) {
    throw new LugeError(
      'config-invalid',
      `Share "${name}" cannot be renamed.`,
      'Start another share instead.',
    );
  }
  requireRevision(scheduler, edit.revision);
  // The limits count the included tables too.
  if (edit.share.include)
    requireSettings(workflowShare, withIncluded(edit.share, includedIn(scheduler.settings)));
  return edit;
}

export function requireRevision({ share, revision }: RunningSettings, edited: number): void {
  if (edited === revision) return;
  throw new LugeError(
    'conflict',
    `Share "${share.name}" is at revision ${revision}, and this edit is of revision ${edited}.`,
    'Someone else has edited it. Look at their change, and make yours again.',
  );
}

export function configure(scheduler: ShareScheduler, { share, fromFile }: Configuration, now: number): void {
  const settings = withoutIncluded(share);
  const applied = fromFile ? settings : (scheduler.applied ?? withoutIncluded(scheduler.settings));
  scheduler.applied = sameSettings(applied, settings) ? undefined : applied;
  scheduler.revision++;
  takeSettings(scheduler, withIncluded(settings, includedIn(scheduler.settings)), now);
  wantSearch(scheduler);
}

/** Runs with these settings from now on. */
export function takeSettings(scheduler: ShareScheduler, settings: Share, now: number): void {
  const [before, share] = [scheduler.share, withoutRecipients(settings)];
  Object.assign(scheduler, { settings, share });
  if (scheduler.recipients ?? expectsRecipients(settings)) rosterHasChanged(scheduler);
  scheduler.pauses = scheduler.pauses.filter((pause) => scheduler.has(knownPart(scheduler, pause)));
  scheduler.tickSoon(now);

  // Work under the old settings would be wasted, or would send what a recipient should no longer get.
  const restarted = new Set(tablesToBackfill(before, share));
  const edited = new Set(
    Object.keys(share.destinations).filter(
      (name) => !sameSettings(before.destinations[name], share.destinations[name]),
    ),
  );
  scheduler.stopWhere(
    (lane) =>
      !scheduler.mayRun(lane) ||
      (lane.destination === undefined ? restarted.has(lane.table) : edited.has(lane.destination)),
  );
  if (scheduler.hasHealthRule()) markEditedBehind(scheduler, before, now);
}
