import { z } from 'zod';
import { listOf } from './status.ts';

export const scope = z.strictObject({ table: z.string().optional(), destination: z.string().optional() });

export const accepted = z.object({
  warning: z.string().optional().describe('What the caller should know, although it was done'),
});

export const reach = z.object({
  readsSource: z.boolean().describe('If not, it works from the delivered files'),
  paused: listOf(z.string()).describe('The tables that it skips'),
});

export type Accepted = z.output<typeof accepted>;
export type Reach = z.output<typeof reach>;
