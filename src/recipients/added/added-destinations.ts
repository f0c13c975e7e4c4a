import type { Connections } from '../../connectors/connections.ts';
import { RevisedDocument } from '../../log/revised-document.ts';
import type { DestinationSettings } from '../../settings/destination.ts';
import { recipientsFolder, type ShareHome } from '../recipients-folder.ts';

/** A destination that was added while the share ran, and that no file lists. It holds no secret. */
export interface AddedDestination {
  readonly settings: DestinationSettings;
}

export interface AddedDestinations {
  readonly destinations: Readonly<Record<string, AddedDestination>>;
}

export const noneAdded: AddedDestinations = { destinations: {} };

export async function addedDestinations(
  connections: Connections,
  share: ShareHome,
): Promise<RevisedDocument<AddedDestinations>> {
  return new RevisedDocument((await recipientsFolder(connections, share)).at('added'), noneAdded);
}
