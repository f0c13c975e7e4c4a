import { randomUUID } from 'node:crypto';
import { mapConcurrently } from '../core/concurrency.ts';
import type { NewEvent, WebhookBatch } from '../core/events.ts';
import { planRecipients as plan } from '../recipients/plan.ts';
import { progressOf } from '../recipients/progress.ts';
import { Roster } from '../recipients/roster.ts';
import { serveBatch } from '../recipients/serve-batch.ts';
import { splitShare } from '../recipients/split-share.ts';
import { tidyTenantFolders } from '../recipients/tenant-upkeep.ts';
import type { PlanInput, RecipientPlan, TaskInput } from '../scheduler/recipient-work.ts';
import { subscribers } from '../settings/webhooks.ts';
import { counters } from './counters.ts';
import { recordRoster } from './settings-record.ts';
import { announce } from './webhooks.ts';
import type { Activity, WorkerContext } from './wrapper.ts';

export const planRecipients: Activity<PlanInput, RecipientPlan> = async (input, { connections }) => {
  const [roster, progress] = await Promise.all([
    Roster.read(connections, input.share),
    progressOf(connections, input.share).then((document) => document.read()),
  ]);
  if (progress.roster !== roster.stamp) {
    await recordRoster(connections, roster);
    await tidyTenantFolders(connections, roster, progress);
  }
  return plan(connections, roster, input);
};

export const splitTables: Activity<TaskInput, void> = (input, { connections, job }) =>
  splitShare(connections, input, job);

export const serveRecipients: Activity<TaskInput, void> = (input, context) =>
  serveBatch(context.connections, input, context.job, (roster, events) => {
    for (const { type, data } of events)
      if (type === 'destination.updated')
        counters.destinationRows.add({ share: input.share.name }, data.rows);
    return announceAll(roster, events, context);
  });

/** The share's webhooks hear of every recipient, and a recipient's own of that one alone. */
async function announceAll(
  { share }: Roster,
  events: readonly NewEvent[],
  context: WorkerContext,
): Promise<void> {
  const timestamp = new Date().toISOString();
  const batches = new Map<string, WebhookBatch>();
  const home = { name: share.name, store: share.store, prefix: share.prefix };
  for (const event of events) {
    const destination =
      event.type === 'verification.failed'
        ? event.data.verification.details[0]?.destination
        : (event.data as { destination?: string }).destination;
    const stamped = { id: `msg_${randomUUID()}`, timestamp, ...event };
    const own = share.destinations[destination ?? '']?.webhooks;
    for (const webhook of new Set([...subscribers(share.webhooks, event), ...subscribers(own, event)]))
      batches.set(webhook, {
        share: share.name,
        webhook,
        home,
        events: [...(batches.get(webhook)?.events ?? []), stamped],
      });
  }
  await mapConcurrently([...batches.values()], 100, (batch) => announce(batch, context));
}
