// What the API says of one destination, and of one that is yet to be added.
import { z } from 'zod';
import { listedDestination } from './destinations.ts';
import { destinationStatus, failure, listOf, time, trouble } from './status.ts';

export const destinationView = listedDestination.extend({
  kind: z.enum(['folder', 'lake', 'database']),
  tableCount: z.int().describe('How many tables it gets. The status lists up to 1,000'),
  changedAt: time.optional().describe('When the share last delivered one of them to its own folder'),
  status: destinationStatus,
  troubles: listOf(trouble),
});

export const arrivals = z.object({
  deliveries: listOf(
    z.object({
      table: z.string(),
      at: time,
      kind: z.enum(['snapshot', 'increment', 'loaded', 'diverted']),
      version: z.int().optional(),
      rows: z.int().optional(),
    }),
  ).describe('The newest first'),
  tablesRead: z.int().describe('Of how many tables, those that the share delivered last'),
});

export const choices = z.object({
  connections: listOf(z.object({ name: z.string(), type: z.string(), isDatabase: z.boolean() })),
  tables: listOf(z.string()),
  hasTenants: z.boolean(),
});

export const grants = z.object({
  grants: listOf(z.object({ step: z.string(), text: z.string().optional() })),
});

const previewedRows = z.object({
  name: z.string().describe('As the recipient sees it'),
  rows: z.int(),
  columns: listOf(z.object({ name: z.string(), type: z.string(), masked: z.boolean() })),
  heldBack: listOf(z.string()),
  sample: listOf(listOf(z.string().nullable())).describe(
    'The first few rows as text, each value cut at 200 characters',
  ),
  deliveredAt: time.optional().describe('Absent where the source was read'),
});

export const preview = z.object({
  tables: listOf(z.union([previewedRows, z.object({ name: z.string(), failure })])),
  others: listOf(z.string()).describe('Its other tables, which can be asked for by name'),
});

const token = z.object({ id: z.string(), createdAt: time, expiresAt: time, isExpired: z.boolean() });

export const tokens = z.object({ tokens: listOf(token) });

export const madeProfile = z.object({
  profile: z
    .object({
      shareCredentialsVersion: z.literal(1),
      endpoint: z.string(),
      bearerToken: z.string(),
      expirationTime: time,
    })
    .describe("The recipient's profile file. It is not given again"),
  token,
  warnings: listOf(z.string()),
});

export type DestinationView = z.output<typeof destinationView>;
export type Arrivals = z.output<typeof arrivals>;
export type Choices = z.output<typeof choices>;
export type Grants = z.output<typeof grants>;
export type RowsPreview = z.output<typeof preview>;
export type Tokens = z.output<typeof tokens>;
export type MadeProfile = z.output<typeof madeProfile>;
