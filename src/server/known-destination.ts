import { fromFailure, toFailure } from '../core/errors.ts';
import type { Home } from '../recipients/added/draft.ts';
import { Roster } from '../recipients/roster.ts';
import { unknownScope } from '../scheduler/check-scope.ts';
import type { Share } from '../settings/share.ts';
import { runningShare, type Backend, type PathParams } from './route.ts';

export async function homeOf(backend: Backend, name: string): Promise<Home<Share>> {
  const { share } = await (await runningShare(backend, name)).settings();
  return { connections: backend.connections, share };
}

/** The roster of a running share, which has this destination. */
export async function rosterWith(backend: Backend, { share, destination }: PathParams): Promise<Roster> {
  const held = await (await runningShare(backend, share)).heldSettings();
  const roster = await Roster.read(backend.connections, held.share);
  if (Object.hasOwn(roster.share.destinations, destination)) return roster;
  throw fromFailure({ ...toFailure(unknownScope(roster.share, { destination })), code: 'not-found' });
}
