import { Context, log } from '@temporalio/activity';
import type { Connections } from '../connectors/connections.ts';
import { messageOf } from '../core/errors.ts';
import type { WebhookBatch, ShareEvent } from '../core/events.ts';
import { Roster } from '../recipients/roster.ts';
import type { Share } from '../settings/share.ts';
import { taskQueue, webhookWorkflowId } from '../scheduler/workflow-ids.ts';
import { unsentEvents } from '../workflows/messages.ts';
import { searchAttributesFor } from './search-attributes.ts';
import type { Activity } from './wrapper.ts';

/** How long a command such as `luge sync` may be kept waiting by a slow receiver. */
const firstTryMs = 3000;

export const sendEvent: Activity<Omit<WebhookBatch, 'events'> & { event: ShareEvent }, void> = async (
  { share, webhook, home, event: { id, type, timestamp, data } },
  { connections, job },
) => {
  const send = async (own: Connections): Promise<void> => {
    const endpoint = await own.open('webhook', webhook);
    await endpoint.send(id, { type, timestamp, data: { share, ...data } }, job.signal);
  };
  if (!home || connections.has(webhook)) return send(connections);
  const settings = { ...home, source: '', tables: {}, destinations: {} } as Share;
  return (await Roster.read(connections, settings)).use(send);
};

/** Sends events in order for up to `firstTryMs`, and hands the rest to a `retryWebhook` workflow. */
export const announce: Activity<WebhookBatch, void> = async ({ events, ...address }, context) => {
  const { job } = context;
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(new Error('it did not answer at once')), firstTryMs);
  const hurried = { ...context, job: { ...job, signal: AbortSignal.any([job.signal, timeout.signal]) } };
  const unsent = [...events];
  try {
    for (; unsent[0]; unsent.shift()) await sendEvent({ ...address, event: unsent[0] }, hurried);
  } catch (error) {
    log.warn('Events will be sent later', {
      ...address,
      events: unsent.length,
      cause: context.connections.redact(messageOf(error)),
    });
    const { client } = Context.current();
    await client.workflow.signalWithStart('retryWebhook', {
      workflowId: webhookWorkflowId(address.share, address.webhook),
      taskQueue,
      args: [address],
      typedSearchAttributes: await searchAttributesFor(client, address.share),
      signal: unsentEvents,
      signalArgs: [unsent],
    });
  } finally {
    clearTimeout(timer);
  }
};
