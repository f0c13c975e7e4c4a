import { z } from 'zod';
import { destinationSettings } from '../../settings/destination.ts';
import { failure, listOf } from './status.ts';

export const outcome = z.object({
  changed: listOf(z.string()),
  unchanged: listOf(z.string()).describe('Those that were as asked already'),
  warnings: listOf(z.string()),
});

export const listedDestination = z.object({
  name: z.string(),
  origin: z.enum(['file', 'added']),
  type: z.string().optional().describe('That of its connection'),
  address: z.string().optional().describe('For a connection of its own: the bucket or database'),
  settings: destinationSettings,
});

export const destinationPage = z.object({
  destinations: listOf(listedDestination),
  total: z.int().describe('How many match, on all pages'),
  next: z.string().optional().describe('The "after" of the next page'),
});

const count = z.int().optional();

export const upkeep = z.object({
  compacted: listOf(z.string()).describe('The tables that were given a new version'),
  purged: listOf(
    z.object({
      place: z.string(),
      removed: z.object({ version: count, table: count, row: count, column: count }),
      unreached: listOf(z.string()).describe('What is still there, as Luge cannot delete it'),
    }),
  ),
  failures: listOf(z.object({ table: z.string().optional(), failure })).describe('What a repeat must finish'),
});

export type Outcome = z.output<typeof outcome>;
export type Upkeep = z.output<typeof upkeep>;
