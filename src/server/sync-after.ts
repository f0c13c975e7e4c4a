import type { ShareClient } from '../client/share-client.ts';
import { toFailure } from '../core/errors.ts';
import type { Scope } from '../scheduler/scope.ts';
import type { Request } from '../workflows/messages.ts';
import type { Accepted } from './schemas/controls.ts';

/** Asks for the work that takes a change up. The change stands if that is refused, as by a pause, so it only warns. */
export async function syncAfter(
  share: ShareClient,
  scope: Scope,
  { action, repair }: Pick<Request, 'action' | 'repair'> = { action: 'sync' },
): Promise<Accepted> {
  try {
    await share.request(action, scope, { repair, wait: false });
    return {};
  } catch (error) {
    const { message, hint } = toFailure(error);
    return {
      warning: `It is done, but the ${repair ? 'repair' : 'sync'} that follows did not start: ${message} ${hint}`,
    };
  }
}
