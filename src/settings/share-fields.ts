import { z } from 'zod';
import { destinationSettings } from './destination.ts';
import { formatSettings } from './format.ts';
import { includeSetting } from './include.ts';
import { scheduleProblem } from './schedule.ts';
import { featureFlags } from './shred.ts';
import { tableSettings } from './table.ts';
import { tenantDefaults } from './tenant-defaults.ts';
import { compactAfter, folderName, percentage, prefix, size } from './values.ts';
import { webhookSettings } from './webhooks.ts';

/** A share's settings, each checked by itself. `shareSettings` also checks them against each other. */
export const shareFields = z.strictObject({
  source: z.string().min(1),
  store: z.string().min(1).optional().describe('Left out only when the source is itself a store'),
  prefix: prefix.optional().describe("Replaces the share's name in the path; may be empty"),
  schedule: z
    .string()
    .superRefine((schedule, context) => {
      const problem = scheduleProblem(schedule);
      if (problem) context.addIssue(problem);
    })
    .default('1h')
    .describe('An interval, a cron line (UTC), or "manual"'),
  format: formatSettings.prefault({}),
  concurrency: z.int().min(1).max(64).default(4).describe('How many tables sync at once'),
  onSchemaChange: z.enum(['backfill', 'stop', 'continue']).default('backfill'),
  maxAutoBackfillBytes: size.optional(),
  maxRemoved: percentage
    .optional()
    .describe('Holds a sync that would remove more than this share of the rows'),
  keepVersions: z.int().min(1).optional().describe('Removes older versions; by default all are kept'),
  compactAfter: compactAfter.optional(),
  maxRetainedWal: size
    .optional()
    .describe('Change tracking on Postgres: past this much WAL, the slot is given up. 10GB by default'),
  adopt: z.boolean().optional(),
  paused: z.boolean().optional(),
  featureFlags: featureFlags.optional(),
  webhooks: webhookSettings.optional(),
  tenantColumn: z
    .string()
    .min(1)
    .optional()
    .describe('Says whose each row is. Destinations must then name their tenant'),
  tenantDefaults: tenantDefaults.optional(),
  include: includeSetting.optional(),
  tables: z.record(folderName, tableSettings),
  switchedOff: z
    .record(folderName, tableSettings)
    .optional()
    .describe('Tables that are not shared, and keep their names and settings for when they are again'),
  destinations: z.record(folderName, destinationSettings).default({}),
});

export type ShareSettings = z.output<typeof shareFields>;
