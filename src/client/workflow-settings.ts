// Between a share's settings as their author wrote them, and as its workflow holds them.
import type { Connections } from '../connectors/connections.ts';
import { storeDestinations, withStoredDestinations } from '../recipients/stored-destinations.ts';
import type { RunningSettings } from '../scheduler/configure.ts';
import { sameSettings } from '../settings/changes.ts';
import { includedIn, withoutIncluded } from '../settings/included-tables.ts';
import { requireSettings } from '../settings/parse.ts';
import { fitsWorkflow } from '../settings/share-size.ts';
import { namedShare, type Share } from '../settings/share.ts';

/** Connections are asked for only where destinations lie in the store. */
type GetConnections = () => Promise<Connections>;

export async function forWorkflow(connections: GetConnections, share: Share): Promise<Share> {
  if (fitsWorkflow(share)) return share;
  // The workflow cannot check what it does not get.
  const checked = requireSettings(namedShare, share);
  return storeDestinations(await connections(), checked);
}

export async function asWritten(
  connections: GetConnections,
  running: RunningSettings,
): Promise<RunningSettings> {
  const included = running.share.included && { included: includedIn(running.share) };
  const held = { ...running, share: withoutIncluded(running.share), ...included };
  if ((held.share.storedDestinations ?? held.applied?.storedDestinations) === undefined) return held;
  const own = await connections();
  const share = await withStoredDestinations(own, held.share);
  const applied = held.applied && (await withStoredDestinations(own, held.applied));
  // To the workflow, the same destinations in another order are an edit.
  return { ...held, share, applied: applied && sameSettings(applied, share) ? undefined : applied };
}
