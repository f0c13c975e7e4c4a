// The commands that compact one destination, or delete what it was delivered.
import { Session } from '../../../client/session.ts';
import { UpkeepClient } from '../../../client/upkeep-client.ts';
import { loadConfig } from '../../../config/load-config.ts';
import { describeRemoved } from '../../../core/describe-removed.ts';
import { isLugeError, LugeError } from '../../../core/errors.ts';
import type { DestinationUpkeep } from '../../../scheduler/destination-upkeep.ts';
import { describeScope } from '../../../scheduler/scope.ts';
import { afterApplying } from '../../after-applying.ts';
import { confirm } from '../../confirm.ts';
import { unlessInterrupted } from '../../interruption.ts';
import type { CommonOptions, TargetOptions } from '../../options.ts';
import {
  groupFailures,
  print,
  printFailure,
  printJson,
  tabulate,
  visible,
  warningLine,
} from '../../output.ts';
import { progressLines, withProgress } from '../../progress.ts';
import { exitCodeOf } from '../../report-lines.ts';
import type { RequestOptions } from '../../request-shares.ts';

export interface PurgeOptions {
  readonly purge?: boolean;
  readonly yes?: boolean;
}

export function destinationIn({ destination }: TargetOptions): string {
  if (destination !== undefined) return destination;
  throw new LugeError('usage', '--purge deletes from one destination.', 'Name it with --destination.');
}

export function compactDestination(target: string, options: RequestOptions): Promise<void> {
  const destination = destinationIn(options);
  return afterApplying(target, options, async (session, share, { table }) => {
    const upkeep = await unlessInterrupted(
      session.client.destinations(share).compact(destination, { table }),
    );
    const lines = upkeep.compacted.map(
      (name) => `${describeScope(share, { table: name, destination })} was compacted.`,
    );
    const isIdle = lines.length + upkeep.failures.length === 0;
    show(share, destination, upkeep, options, isIdle ? ['No table has an increment there.'] : lines);
  });
}

export function takeBack(target: string, options: RequestOptions & PurgeOptions): Promise<void> {
  const destination = destinationIn(options);
  return afterApplying(target, options, async (session, share, scope) => {
    const { table } = scope;
    await requireKnown(session, share, destination, table);
    const more = table === undefined ? ', and the tables that it no longer gets' : '';
    await confirm(
      visible(
        `Deliver ${describeScope(share, scope)} afresh, and delete for good its earlier versions and history${more}?`,
      ),
      options,
    );
    const upkeep = await withProgress(
      unlessInterrupted(session.client.destinations(share).takeBack(destination, { table })),
      async () => progressLines(share, await session.client.share(share).progress(scope)),
    );
    const isClear =
      upkeep.failures.length === 0 && upkeep.purged.every(({ unreached }) => unreached.length === 0);
    show(
      share,
      destination,
      upkeep,
      options,
      isClear ? [`${describeScope(share, scope)} has only the latest state.`] : [],
    );
  });
}

/** It does not apply the file, which may already lack the destination. */
export async function purge(
  share: string,
  destination: string,
  options: CommonOptions & PurgeOptions,
): Promise<void> {
  await Session.use(await loadConfig(options.config), {}, async (session) => {
    await session.client.share(share).requireRunning();
    await session.needWorker('work');
    await requireKnown(session, share, destination).catch((error: unknown) => {
      if (!isLugeError(error, 'usage')) throw error;
      const hint = `${error.hint} To purge one that was removed, put it back with "paused: true" first.`;
      throw new LugeError('usage', error.message, hint);
    });
    const subject = describeScope(share, { destination });
    await confirm(
      visible(`Remove ${subject}, and delete for good every table that Luge delivered there?`),
      options,
    );
    const upkeep = await unlessInterrupted(session.client.destinations(share).purge(destination));
    const inFile = session.config.shares.find(({ name }) => name === share)?.destinations ?? {};
    const removed = Object.hasOwn(inFile, destination)
      ? 'is removed. Take it out of the file too, or "luge apply --force" delivers to it again'
      : 'is removed';
    const standing =
      upkeep.failures.length > 0 ? 'is paused, and not yet removed. Repeat this to finish' : removed;
    show(share, destination, upkeep, options, [`${subject} ${standing}.`]);
  });
}

function requireKnown(
  { temporal, client }: Session,
  share: string,
  destination: string,
  table?: string,
): Promise<unknown> {
  return new UpkeepClient(
    temporal,
    client.share(share),
    () => client.connections(),
    destination,
  ).requireKnown(table);
}

/** Prints the receipt. The exit code is 0 only if nothing is left. */
function show(
  share: string,
  destination: string,
  upkeep: DestinationUpkeep,
  { json }: CommonOptions,
  closing: readonly string[],
): void {
  const { purged, failures } = upkeep;
  const unreached = purged.flatMap((each) => each.unreached);
  if (json) printJson({ share, destination, ...upkeep });
  else
    print(
      ...tabulate(purged.map(({ place, removed }) => [place, describeRemoved(removed)])),
      ...unreached.map((sentence) => warningLine(`Not deleted: ${sentence}`)),
      ...closing.map(visible),
    );
  const failed = failures.map(({ table, failure }) => ({
    subject: describeScope(share, { table, destination }),
    failure,
  }));
  for (const { subject, failure } of groupFailures(failed)) printFailure(failure, subject);
  process.exitCode = exitCodeOf(failures) || Number(unreached.length > 0);
}
