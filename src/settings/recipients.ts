// Which destinations are *recipients*: served from the share's store, with no state in its workflow.
import type { DestinationSettings } from './destination.ts';
import type { Share } from './share.ts';

/** Of a destination that the workflow's own settings hold. */
export function isRecipient({ tenant, webhooks }: DestinationSettings): boolean {
  return tenant !== undefined || webhooks !== undefined;
}

/** Whether the settings alone show that the share has recipients, or is meant to. */
export function expectsRecipients({ tenantColumn, storedDestinations, destinations }: Share): boolean {
  return (tenantColumn ?? storedDestinations) !== undefined || Object.values(destinations).some(isRecipient);
}

export function withoutRecipients(share: Share): Share {
  const all = Object.entries(share.destinations);
  const others = all.filter(([, destination]) => !isRecipient(destination));
  return others.length === all.length ? share : { ...share, destinations: Object.fromEntries(others) };
}
