import { z } from 'zod';
import { duration, size } from '../../settings/values.ts';
import { maxConnections } from '../cap.ts';

const endpoint = z.url({
  protocol: /^https?$/,
  error: 'must be a URL, such as https://bigquery.example.com',
});

export const bigQuerySettings = z
  .strictObject({
    type: z.literal('bigquery'),
    project: z
      .string()
      .min(1)
      .describe('Runs and pays for the jobs, and holds the tables that name no other'),
    dataset: z.string().min(1).optional().describe('Holds the tables that name no dataset'),
    location: z
      .string()
      .min(1)
      .optional()
      .describe('Where Luge creates a dataset to load into; US by default'),
    keyFile: z.string().min(1).optional().describe('Application Default Credentials if absent'),
    credentials: z.string().min(1).optional().describe('The JSON text of such a file'),
    accessToken: z.string().min(1).optional(),
    endpoint: endpoint.optional().describe('Of the BigQuery API'),
    readEndpoint: endpoint.optional().describe('Of the Storage Read API'),
    maximumBytesBilled: size.optional().describe('Refuses any query or read that would scan more'),
    workDataset: z.string().min(1).optional().describe('Holds the result of a view that is over 10 GB'),
    exportData: z.boolean().default(true).describe('Lets BigQuery write to a gcs store itself'),
    refreshEvery: duration.default('24h').describe('How often a table that looks unchanged is read anyway'),
    streams: z.int().min(1).max(64).default(4).describe('How many streams of a table are read at once'),
    sessionSize: size.default('250GB').describe('How much of a table one six-hour read session covers'),
    maxConnections,
  })
  .refine((settings) => !(settings.keyFile && settings.accessToken), {
    path: ['accessToken'],
    error: 'cannot be used with "keyFile": keep one of them',
  })
  .refine(({ credentials, keyFile, accessToken }) => !(credentials && (keyFile || accessToken)), {
    path: ['credentials'],
    error: 'cannot be used with "keyFile" or "accessToken": keep one of them',
  });

export type BigQuerySettings = z.output<typeof bigQuerySettings>;
