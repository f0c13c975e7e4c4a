import { z } from 'zod';
import { eventTypes, type NewEvent } from '../core/events.ts';
import { folderName } from './values.ts';

export const subscription = z.strictObject({
  events: z.array(z.enum(eventTypes)).min(1).optional().describe('All of them by default'),
});

export const webhookSettings = z
  .record(
    folderName,
    z.preprocess((settings) => settings ?? {}, subscription),
  )
  .describe('The connections of type webhook that are told what happens');

/** The webhooks that want an event. */
export function subscribers(webhooks: z.output<typeof webhookSettings> = {}, { type }: NewEvent): string[] {
  return Object.keys(webhooks).filter((name) => webhooks[name]?.events?.includes(type) ?? true);
}
