// What an edit of a share means for the destinations that were added while it ran, which no file lists.
import type { Connections } from '../connectors/connections.ts';
import { LugeError } from '../core/errors.ts';
import { firstNames } from '../core/names.ts';
import { addedTo, noneAdded } from '../recipients/added/added-destinations.ts';
import { filePlaceProblems } from '../recipients/added/place-problems.ts';
import { refuseSettings, under } from '../settings/parse.ts';
import type { Share } from '../settings/share.ts';
import { tenancyRefusal } from '../settings/tenant-problems.ts';

/** The share with the destinations that were added to it, as they were written. */
export async function withAdded(connections: Connections, share: Share): Promise<Share> {
  const { destinations } = await addedTo(connections, share);
  const added = Object.entries(destinations).map(([name, { settings }]) => [name, settings] as const);
  return { ...share, destinations: { ...Object.fromEntries(added), ...share.destinations } };
}

/**
 * Refuses settings under which a customer could read another's rows. A store that is down must not keep a share from
 * being edited, so the file's destinations are then compared only with each other.
 */
export async function requireOwnPlaces(
  connections: Connections,
  share: Share,
  amongAdded: boolean,
): Promise<void> {
  const added = amongAdded ? await addedTo(connections, share).catch(() => noneAdded) : noneAdded;
  const problems = filePlaceProblems({ connections, share }, added);
  if (problems.length > 0) refuseSettings(under([share.name, 'destinations'], problems));
}

/** Refuses settings under which it would be open whose rows an added destination gets. */
export function requireTenancyFits(share: Share): void {
  const names = Object.keys(share.destinations).filter((name) =>
    tenancyRefusal(share.destinations[name]!, share),
  );
  if (names.length === 0) return;
  const [verb, fault, remedy] =
    share.tenantColumn === undefined
      ? [
          'do without',
          'a "tenant", which nothing would enforce',
          'Remove them with "luge destination remove" first.',
        ]
      : [
          'have',
          'neither "tenant" nor "allTenants"',
          'Give each "allTenants" with "luge destination update", or remove it and add it again afterwards with its tenant.',
        ];
  throw new LugeError(
    'config-invalid',
    `Share "${share.name}" cannot ${verb} "tenantColumn" while destinations that were added to it have ${fault}: ${firstNames(names)}.`,
    remedy,
  );
}
