import { acceptSources, type Acceptance } from '../../client/accept-sources.ts';
import { Session } from '../../client/session.ts';
import { loadConfig } from '../../config/load-config.ts';
import { mapConcurrently } from '../../core/concurrency.ts';
import { firstLines } from '../../core/first-lines.ts';
import { formatCount } from '../../core/quantities.ts';
import { withRecordedTables } from '../../discovery/table-record.ts';
import { withJob } from '../../engine/scratch.ts';
import { applyShares, type ApplyOptions } from '../apply-shares.ts';
import { warnIfNotKept } from '../not-kept.ts';
import type { CommonOptions } from '../options.ts';
import { print, printJson, visible, warningLine } from '../output.ts';
import { previewLines, previewShareLoads } from '../preview-loads.ts';

export async function apply(options: CommonOptions & ApplyOptions): Promise<void> {
  const config = await loadConfig(options.config);
  await Session.use(config, {}, async (session) => {
    await session.needWorker('answers');
    const plans = await applyShares(session, config.shares, options);
    await mapConcurrently(options.dryRun ? [] : plans, 8, async ({ share: { name }, action, pauses }) => {
      if (action !== 'start' || pauses) warnIfNotKept(name, await session.client.share(name).keepOverrides());
    });
    // Only here: a `--force` that stands in a cron line or a unit file must not accept a source for ever.
    const sources = options.force
      ? await withJob({}, (job) =>
          mapConcurrently(plans, 4, async ({ share }) =>
            acceptSources(
              session.connections,
              await withRecordedTables(session.connections, share),
              job,
              options.dryRun,
            ),
          ),
        )
      : [];
    const notInFile = await session.client.notAmong(config.shares);
    const previews = options.dryRun
      ? await mapConcurrently(plans, 4, ({ share }) => previewShareLoads(session.connections, share))
      : [];
    if (options.json) {
      const shares = plans.map(({ share, running, objection, ...plan }, index) => ({
        name: share.name,
        ...plan,
        ...previews[index],
        ...sources[index],
      }));
      return printJson({ dryRun: options.dryRun ?? false, shares, notInFile });
    }
    for (const { share, editedElsewhere } of plans.filter((plan) => plan.action === 'none')) {
      const edits = `, but has ${formatCount(editedElsewhere.length, 'edit')} made elsewhere, which "luge export" shows`;
      print(`${visible(share.name)}: unchanged${editedElsewhere.length > 0 ? ` in the file${edits}` : ''}`);
    }
    print(
      ...sources.flatMap((each, index) => acceptanceLines(plans[index]?.share.name ?? '', each, options)),
      ...previews.flatMap((preview, index) =>
        firstLines(previewLines(plans[index]?.share.name ?? '', preview)),
      ),
      ...notInFile.map((name) =>
        warningLine(`${name} is running but is not in the file. "luge remove ${name}" ends it.`),
      ),
    );
    if (!options.dryRun && !(await session.temporal.hasWorker())) {
      print('No worker is running. "luge up" keeps the schedules, and "luge sync" syncs once.');
    }
  });
}

function acceptanceLines(
  share: string,
  { accepted, problems }: Acceptance,
  { dryRun }: ApplyOptions,
): string[] {
  const verb = dryRun ? 'would accept' : 'accepted';
  return [
    ...firstLines(accepted.map((copy) => visible(`${share}: ${verb} the source's new address for ${copy}`))),
    ...firstLines(problems.map((problem) => warningLine(`${share}: ${problem}`))),
  ];
}
