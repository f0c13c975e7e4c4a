import { z } from 'zod';
import { Roster } from '../../recipients/roster.ts';
import { requireRevision } from '../../scheduler/configure.ts';
import type { SettingChange } from '../../settings/changes.ts';
import { withIncluded } from '../../settings/included-tables.ts';
import type { Share } from '../../settings/share.ts';
import { editChanges } from '../../settings/table-edits.ts';
import { edited } from '../edit.ts';
import { effectsOf } from '../effects/effects.ts';
import { reviewChecks } from '../review-checks.ts';
import { route, runningShare, type Backend } from '../route.ts';
import { catalog } from '../schemas/catalog.ts';
import { edit, preview, runningSettings, type Edit, type Preview } from '../schemas/edit.ts';

export const settingsRoutes = [
  route({
    id: 'getCatalog',
    method: 'GET',
    path: '/shares/:share/catalog',
    summary: "Every table of the share's source, with its columns and suggested settings",
    input: z.strictObject({ refresh: z.stringbool().default(false).describe('Reads the source again') }),
    answer: catalog,
    async handle(backend, names, { refresh }) {
      const { share } = await (await runningShare(backend, names.share)).heldSettings();
      return backend.catalogs.describe(share, refresh);
    },
  }),
  route({
    id: 'getSettings',
    method: 'GET',
    path: '/shares/:share/settings',
    summary: 'The running settings, and their revision',
    answer: runningSettings,
    async handle(backend, names) {
      return wholeSettings(backend, names.share);
    },
  }),
  route({
    id: 'previewEdit',
    method: 'POST',
    path: '/shares/:share/settings/preview',
    summary: 'Check an edit as "luge check" would, and say what would follow from it. Nothing is changed',
    input: edit,
    answer: preview,
    handle: async (backend, { share }, input) => previewOf(backend, await planEdit(backend, share, input)),
  }),
  route({
    id: 'saveEdit',
    method: 'PATCH',
    path: '/shares/:share/settings',
    summary: 'Make an edit, unless the settings have moved on from its revision',
    input: edit,
    answer: runningSettings,
    recordAs: (_, { tables }) => ({ title: 'Change settings', tables: Object.keys(tables) }),
    async handle(backend, names, input) {
      const { share } = await planEdit(backend, names.share, input);
      return { share, revision: await backend.client.share(names.share).configure(share, input.revision) };
    },
  }),
];

/** With the tables that `include` has found, as the console shows all that is shared. */
async function wholeSettings(backend: Backend, name: string): Promise<{ share: Share; revision: number }> {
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
}

/** Refuses an edit that is out of date, or that the source could not be read by. */
async function planEdit(backend: Backend, name: string, input: Edit): Promise<PlannedEdit> {
  const running = await wholeSettings(backend, name);
  requireRevision(running, input.revision);
  const share = edited(running.share, input);
  const changes = editChanges(running.share, share);
  const changed = [
    ...new Set(changes.flatMap(({ path: [part, table = ''] }) => (part === 'tables' ? table : []))),
  ];
  const shared = changed.filter((table) => Object.hasOwn(share.tables, table));
  await backend.catalogs.requireReadable(share, shared);
  return { before: running.share, share, changes, changed, shared };
}

async function previewOf({ connections }: Backend, plan: PlannedEdit): Promise<Preview> {
  const { share, changes, changed } = plan;
  // A store that is down must not keep a share from being edited.
  const rosterOf = (own: Share): Promise<Roster | undefined> =>
    Roster.read(connections, own).catch(() => undefined);
  const [before, after] = [await rosterOf(plan.before), await rosterOf(share)];
  const whole = after?.share ?? share;
  const checks = await reviewChecks(connections, { share, whole }, plan.shared);
  const failing = new Set(checks.flatMap(({ level, subject }) => (level === 'error' ? subject : [])));
  const fails = (destination: string): boolean => failing.has(`destination ${destination}`);
  const all = after?.open() ?? connections;
  const isTarget = (connection: string): boolean => all.has(connection) && all.canBe('target', connection);
  return {
    changes,
    checks,
    effects: effectsOf(before?.share ?? plan.before, whole, changed, isTarget, fails),
  };
}
