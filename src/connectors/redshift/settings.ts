import { z } from 'zod';
import { serverFields } from '../postgres/settings.ts';

/** A cluster is reached as a Postgres server is, but loads its rows from S3. */
export const redshiftSettings = z.strictObject({
  type: z.literal('redshift'),
  ...serverFields,
  store: z
    .string()
    .min(1)
    .describe("An s3 connection in the cluster's region, which rows are loaded through"),
  iamRole: z
    .string()
    .regex(/^arn:[\w:/+=,.@-]+$/, {
      error: "must be a role's ARN, such as arn:aws:iam::123456789012:role/loader",
    })
    .optional()
    .describe("The role that Redshift reads that bucket with; the cluster's default role if left out"),
});

export type RedshiftSettings = z.output<typeof redshiftSettings>;

/** Not under `_luge`, as COPY passes over names that start with `_`. */
export const transitFolder = 'luge.redshift';
