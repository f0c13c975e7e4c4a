import type { CarriedState } from '../scheduler/state.ts';

export { erase } from './erase.ts';
export { followTable } from './follow-table.ts';
export { serveRecipients, splitTables } from './recipient-tasks.ts';
export { retryWebhook } from './retry-webhook.ts';
export { syncTable } from './sync-table.ts';
export { tendDestination } from './tend-destination.ts';
export { tendTable } from './tend-table.ts';

/**
 * Loaded on demand: each workflow evaluates its imports afresh, and the short ones have no use for a share's schemas.
 */
export async function share(input: unknown, carried?: CarriedState): Promise<void> {
  const { runShare } = await import(/* webpackMode: "eager" */ './share.ts');
  return runShare(input, carried);
}
