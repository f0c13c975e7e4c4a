import { runErasure, type ErasureOutcome } from '../../../client/run-erasure.ts';
import type { Session } from '../../../client/session.ts';
import { mapConcurrently } from '../../../core/concurrency.ts';
import { Engine } from '../../../engine/engine.ts';
import { withJob } from '../../../engine/scratch.ts';
import { Erasure } from '../../../erasure/erasure.ts';
import { planErasure } from '../../../erasure/plan-erasure.ts';
import { tablesOf, type Selection } from '../../../erasure/selection.ts';
import { Roster } from '../../../recipients/roster.ts';
import { sameSettings } from '../../../settings/changes.ts';
import type { Share } from '../../../settings/share.ts';
import { afterApplying } from '../../after-applying.ts';
import type { ApplyOptions } from '../../apply-shares.ts';
import { confirm } from '../../confirm.ts';
import { interruption, unlessInterrupted } from '../../interruption.ts';
import type { CommonOptions } from '../../options.ts';
import { print, printJson } from '../../output.ts';
import { parseTarget } from '../../target.ts';
import { exitCodeOf, intentLines, showOutcome } from './erasure-lines.ts';
import { givenSelection, type SelectionFlags } from './given-selection.ts';

interface EraseOptions extends CommonOptions, ApplyOptions, SelectionFlags {
  readonly yes?: boolean;
}

const goesOn = 'Interrupted. The erasure goes on whenever a worker runs.\n';

/** Naming no rows, it finishes the share's unfinished erasures. */
export async function erase(target: string, options: EraseOptions): Promise<void> {
  const { table } = parseTarget(target).scope;
  const selection = await withEngine((engine) => givenSelection(engine, table, options));
  await afterApplying(target, options, async (session, name) => {
    const running = session.client.share(name);
    await running.requireRunning();
    const { share } = await running.heldSettings();
    const erasures = await erasuresToRun(session, share, selection, options);
    const outcomes = await unlessInterrupted(
      mapConcurrently(erasures, 1, (erasure) => runErasure(session.temporal, name, erasure)),
    ).finally(() => interruption.aborted && process.stderr.write(goesOn));
    show(name, outcomes, options);
  });
}

async function erasuresToRun(
  session: Session,
  share: Share,
  selection: Selection | undefined,
  options: EraseOptions,
): Promise<Erasure[]> {
  const { connections } = session;
  if (selection) tablesOf(share, selection);
  const unfinished = share.store === undefined ? [] : await Erasure.unfinished(connections, share);
  const same = unfinished.filter(({ request }) => !selection || sameSettings(request.selection, selection));
  const begun = same.map(({ erasure }) => erasure);
  const stages = await mapConcurrently(begun, 8, (erasure) => erasure.stage());
  if (!selection || stages.some((stage) => stage !== 'cleared')) return begun;

  const { share: whole } = await Roster.read(connections, share);
  const { found } = await withEngine((engine) =>
    planErasure({ connections, engine, share: whole, selection }),
  );
  // One that only waits for destinations would miss rows that have come to the share's folder since.
  if (begun.length > 0 && [...found.values()].every((rows) => !rows)) return begun;
  const lines = intentLines(whole, selection, found);
  if (options.json) process.stderr.write(options.yes ? '' : `${lines.join('\n')}\n`);
  else print(...lines);
  await confirm('Erase them?', options);
  return [...begun, await Erasure.create(connections, share, selection)];
}

function show(share: string, outcomes: readonly ErasureOutcome[], { json }: EraseOptions): void {
  if (json) printJson({ erasures: outcomes });
  else if (outcomes.length === 0)
    print(`${share} has no unfinished erasure. To name rows, see "luge erase --help".`);
  else for (const outcome of outcomes) showOutcome(share, outcome);
  process.exitCode = Math.max(0, ...outcomes.map(exitCodeOf));
}

function withEngine<T>(work: (engine: Engine) => Promise<T>): Promise<T> {
  return withJob({ signal: interruption }, (job) => Engine.use(job, work));
}
