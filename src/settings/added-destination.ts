// What the commands, the API and the client take for a destination that is added while its share runs.
import { z } from 'zod';
import { destinationSettings } from './destination.ts';
import { folderName } from './values.ts';
import { subscription } from './webhooks.ts';

const connection = z
  .union([z.string().min(1), z.record(z.string(), z.unknown())], {
    error: "must be the name of a connection in the config file, or a connection's own settings",
  })
  .describe("The name of a connection in the config file, or the recipient's own settings");

const webhook = z
  .strictObject({
    url: z.string(),
    secret: z.string(),
    previousSecret: z.string().optional(),
    ...subscription.shape,
  })
  .describe("The recipient's own endpoint for its events");

export const newDestination = destinationSettings.extend({ connection, webhook: webhook.optional() });

export const newDestinations = z.record(folderName, newDestination);

type Nullable<Shape extends z.ZodRawShape> = {
  [Name in keyof Shape]: z.ZodOptional<z.ZodNullable<Shape[Name]>>;
};

function patchOf<Shape extends z.ZodRawShape>({
  shape,
}: {
  shape: Shape;
}): z.ZodObject<Nullable<Shape>, z.core.$strict> {
  const fields = Object.entries(shape).map(([name, schema]) => [name, z.optional(z.nullable(schema))]);
  return z.strictObject(Object.fromEntries(fields) as Nullable<Shape>);
}

/** Null takes a setting out. An own connection is patched in turn, unless its `type` is given. */
export const destinationPatch = patchOf(destinationSettings).extend({
  connection: connection.optional(),
  webhook: patchOf(webhook).nullish(),
});

export const destinationQuery = z.strictObject({
  search: z.string().optional().describe('Part of a name, or a whole tenant'),
  after: z.string().optional().describe('The "next" of the page before'),
  limit: z.coerce.number<number>().int().min(1).max(5000).default(100),
});

export type NewDestination = z.input<typeof newDestination>;
export type DestinationPatch = z.input<typeof destinationPatch>;
export type DestinationQuery = z.input<typeof destinationQuery>;
