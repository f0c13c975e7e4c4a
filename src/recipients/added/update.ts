import type { z } from 'zod';
import { LugeError } from '../../core/errors.ts';
import type { destinationPatch } from '../../settings/added-destination.ts';
import { sameSettings } from '../../settings/changes.ts';
import type { DestinationSettings } from '../../settings/destination.ts';
import type { Share } from '../../settings/share.ts';
import { tighteningWarnings } from '../../settings/tightening.ts';
import { withTenantDefaults } from '../../settings/tenant-defaults.ts';
import type { Outcome } from './add.ts';
import { entryOf, requireNotInFile } from './added-destinations.ts';
import type { AddedList } from './added-list.ts';
import { keyWarnings, requireNone, requireValid } from './check-drafts.ts';
import { draftProblems } from './draft-problems.ts';
import { patchedDraft } from './patch-draft.ts';
import { placeProblems } from './place-problems.ts';
import { testDrafts } from './test-drafts.ts';

/** Only a change to one of these needs the recipient to be up, so one that is down can still be paused or narrowed. */
const whereAndHow = ['connection', 'schema', 'prefix', 'format', 'writeOnly', 'adopt'] as const;

/** `basis` is the settings that the patch was worked out from. It is refused if they have changed since. */
export async function updateDestination(
  list: AddedList,
  name: string,
  patch: z.output<typeof destinationPatch>,
  basis?: DestinationSettings,
): Promise<Outcome> {
  const { home } = list;
  requireNotInFile(home.share, name);
  const added = await list.document.read();
  const entry = entryOf(added, name);
  if (!entry)
    throw new LugeError(
      'not-found',
      `Share "${home.share.name}" has no destination "${name}".`,
      `"luge destination list ${home.share.name}" shows them.`,
    );
  if (basis && !sameSettings(basis, entry.settings)) throw changedMeanwhile(name);
  const draft = await patchedDraft(home, list.vault, name, entry, patch);
  // The share may have lost a table that it lists. That must not keep it from being paused, or given new credentials.
  const outdated = draftProblems(home, { name, settings: entry.settings, fresh: {}, kept: entry.own });
  await requireValid(
    home,
    [draft],
    outdated.filter(({ path }) => path[1] === 'tables'),
  );
  // Credentials that cannot be read are replaced.
  if (await list.holds(draft, entry).catch(() => false))
    return { changed: [], unchanged: [name], warnings: [] };

  const mayMove =
    draft.fresh.connection !== undefined ||
    whereAndHow.some((key) => !sameSettings(entry.settings[key], draft.settings[key]));
  if (mayMove) requireNone(placeProblems(home, added, [draft]));
  const warnings = [
    ...(await testDrafts(home, [draft], mayMove)),
    ...(await keyWarnings(list, added, [draft])),
    ...tighteningWarnings(alone(home.share, name, entry.settings), alone(home.share, name, draft.settings)),
  ];
  await list.save([draft], (latest, pending) => {
    if (pending.length > 0 && !sameSettings(entryOf(latest, name), entry)) throw changedMeanwhile(name);
    if (mayMove) requireNone(placeProblems(home, latest, pending));
    return Promise.resolve(pending);
  });
  return { changed: [name], unchanged: [], warnings };
}

function changedMeanwhile(name: string): LugeError {
  return new LugeError('conflict', `Destination "${name}" was changed or removed meanwhile.`, 'Try again.');
}

function alone(share: Share, name: string, settings: DestinationSettings): Share {
  return { ...share, destinations: { [name]: withTenantDefaults(settings, share.tenantDefaults, false) } };
}
