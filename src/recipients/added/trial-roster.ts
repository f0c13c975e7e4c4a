import type { z } from 'zod';
import type { newDestination } from '../../settings/added-destination.ts';
import type { Share } from '../../settings/share.ts';
import { Roster } from '../roster.ts';
import { requireNotInFile } from './added-destinations.ts';
import { requireValid } from './check-drafts.ts';
import { draftOf, outlineOf, type Home } from './draft.ts';

/** The roster that adding a destination would make, to tell what it would get. Its own connection cannot be opened. */
export async function trialRoster(
  home: Home<Share>,
  name: string,
  given: z.output<typeof newDestination>,
): Promise<Roster> {
  requireNotInFile(home.share, name);
  const draft = await draftOf(home, name, given);
  await requireValid(home, [draft]);
  const outline = outlineOf(draft, 'connection');
  const own = outline && { connection: { ...outline, id: '' } };
  return (await Roster.read(home.connections, home.share)).including(name, { settings: draft.settings, own });
}
