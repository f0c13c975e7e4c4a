import { likelySecrets } from '../config/likely-secrets.ts';
import type { ReadPlan } from '../connectors/source.ts';
import { Roster } from '../recipients/roster.ts';
import { requireRevision } from '../scheduler/configure.ts';
import type { SettingChange } from '../settings/changes.ts';
import { withIncluded } from '../settings/included-tables.ts';
import type { Share } from '../settings/share.ts';
import { editChanges } from '../settings/table-edits.ts';
import { edited } from './edit.ts';
import { effectsOf } from './effects/effects.ts';
import { reviewChecks } from './review-checks.ts';
import { runningShare, type Backend } from './route.ts';
import type { Edit, Preview } from './schemas/edit.ts';

/** With the tables that `include` has found, as the console shows all that is shared. */
export async function wholeSettings(
  backend: Backend,
  name: string,
): Promise<{ share: Share; revision: number }> {
  const { share, revision, included } = await (await runningShare(backend, name)).settings();
  return { share: withIncluded(share, included), revision };
}

interface PlannedEdit {
  readonly before: Share;
  readonly share: Share;
  readonly changes: SettingChange[];
  /** The tables whose settings differ, and those of them that will be shared. */
  readonly changed: string[];
  readonly shared: string[];
  readonly reads: ReadPlan[];
}

/** Refuses an edit that is out of date, or that the source could not be read by. */
export async function planEdit(backend: Backend, name: string, input: Edit): Promise<PlannedEdit> {
  const running = await wholeSettings(backend, name);
  requireRevision(running, input.revision);
  const share = edited(running.share, input);
  const changes = editChanges(running.share, share);
  const changed = [
    ...new Set(changes.flatMap(({ path: [part, table = ''] }) => (part === 'tables' ? table : []))),
  ];
  const shared = changed.filter((table) => Object.hasOwn(share.tables, table));
  const reads = await backend.catalogs.plan(share, shared);
  return { before: running.share, share, changes, changed, shared, reads };
}

export async function previewOf({ connections }: Backend, plan: PlannedEdit): Promise<Preview> {
  const { share, changes, changed } = plan;
  // A store that is down must not keep a share from being edited.
  const rosterOf = (own: Share): Promise<Roster | undefined> =>
    Roster.read(connections, own).catch(() => undefined);
  const [before, after] = [await rosterOf(plan.before), await rosterOf(share)];
  const whole = after?.share ?? share;
  const { checks, unfit } = await reviewChecks(connections, { ...plan, whole }, plan.shared);
  const secrets = new Map(
    plan.reads.map(({ settings, table }) => [settings.name, likelySecrets(table.columns)]),
  );
  const all = after?.open() ?? connections;
  const isTarget = (connection: string): boolean => all.has(connection) && all.canBe('target', connection);
  return {
    changes,
    checks,
    effects: effectsOf(before?.share ?? plan.before, whole, changed, isTarget, { checks, unfit, secrets }),
  };
}
