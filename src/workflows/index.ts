import type { runShare as RunShare } from './share.ts';

export { erase } from './erase.ts';
export { followTable } from './follow-table.ts';
export { readRange } from './read-range.ts';
export { serveRecipients, splitTables } from './recipient-tasks.ts';
export { retryWebhook } from './retry-webhook.ts';
export { syncTable } from './sync-table.ts';
export { tendDestination } from './tend-destination.ts';
export { tendTable } from './tend-table.ts';

/**
 * Loaded on demand: each workflow evaluates its imports afresh, and the short ones have no use for a share's schemas.
 */
export async function share(...input: Parameters<typeof RunShare>): Promise<void> {
  const { runShare } = await import(/* webpackMode: "eager" */ './share.ts');
  return runShare(...input);
}
