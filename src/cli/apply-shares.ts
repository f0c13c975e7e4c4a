import { applyPlan, planApply, type ApplyPlan } from '../client/apply.ts';
import type { Session } from '../client/session.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { firstLines } from '../core/first-lines.ts';
import { formatCount } from '../core/quantities.ts';
import { describeScope } from '../scheduler/scope.ts';
import { describeChanges } from '../settings/changes.ts';
import type { Share } from '../settings/share.ts';
import { paint, print, visible, warningLine } from './output.ts';
import { dropSlotLeftBy } from './slots.ts';

export interface ApplyOptions {
  readonly force?: boolean;
  readonly dryRun?: boolean;
  readonly json?: boolean;
}

/** Shows and makes the changes. If any share objects, none is changed. */
export async function applyShares(
  session: Session,
  shares: readonly Share[],
  options: ApplyOptions,
): Promise<ApplyPlan[]> {
  const { client, connections } = session;
  const plans = await mapConcurrently(shares, 8, (share) =>
    planApply(client, connections, share, options.force),
  );
  const objection = plans.find((plan) => plan.objection)?.objection;
  if (objection) throw objection;
  if (!options.json) print(...plans.flatMap((plan) => planLines(plan, options.dryRun)));
  if (options.dryRun) return plans;
  await mapConcurrently(plans, 8, async (plan) => {
    await applyPlan(client, plan, options.force);
    if (plan.action === 'update' && plan.running)
      await dropSlotLeftBy(session, plan.running.share, plan.share);
  });
  return plans;
}

function planLines(plan: ApplyPlan, dryRun = false): string[] {
  const { share, action, changes, backfills, warnings, editedElsewhere, pauses = [] } = plan;
  const name = paint('bold', visible(share.name));
  if (action === 'none') return [];
  if (action === 'start') {
    return [
      `${name}: ${dryRun ? 'would start' : 'starting'}, with ${formatCount(Object.keys(share.tables).length, 'table')}`,
      ...[
        ...describeChanges(editedElsewhere).map((line) => `edited elsewhere: ${line}`),
        ...firstLines(pauses.map((scope) => `${describeScope(share.name, scope)} stays paused`)),
      ].map((line) => `  ${visible(line)}`),
    ];
  }
  return [
    `${name}: ${dryRun ? 'would change' : 'changing'}`,
    ...describeChanges(changes).map((line) => `  ${visible(line)}`),
    ...backfills.map((table) => `  ${paint('yellow', `${visible(table)} will backfill into a new version`)}`),
    ...firstLines(warnings.map(warningLine)).map((line) => `  ${line}`),
  ];
}
