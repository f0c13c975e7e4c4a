import { connectionProblems } from '../../config/connection-problems.ts';
import { under, type Problem } from '../../settings/parse.ts';
import { destinationProblems } from '../../settings/share-problems.ts';
import type { Share } from '../../settings/share.ts';
import { ownName, ownUses } from './added-destinations.ts';
import { outlineOf, type Draft, type Home } from './draft.ts';

/** What keeps a destination from working in its share. Paths start at its name. */
export function draftProblems({ connections, share }: Home<Share>, draft: Draft): Problem[] {
  const { name, settings } = draft;
  const own = ownUses.flatMap((use) => {
    const outline = outlineOf(draft, use);
    return outline ? [[ownName(name, use), { type: outline.type }] as const] : [];
  });
  const taken = own
    .filter(([connection]) => connections.has(connection))
    .map(([connection]) => ({
      path: [],
      message: `cannot be used, as the config file has a connection "${connection}"`,
    }));
  // No other recipient's connection is among these, so none can be named.
  const known = { ...connections.types(), ...Object.fromEntries(own) };
  const alone = {
    ...share,
    webhooks: settings.webhooks,
    destinations: { [name]: { ...settings, webhooks: undefined } },
  };
  const misnamed = connectionProblems(alone, known).map(({ path, message }) => ({
    path: path[0] === 'destinations' ? path.slice(2) : path,
    message,
  }));
  return under([name], [...taken, ...misnamed, ...destinationProblems(settings, share)]);
}
