import { z } from 'zod';
import { bucketName, bucketSettings, endpoint } from '../bucket/settings.ts';

const text = z.string().min(1).optional();

export const s3Settings = z
  .strictObject({
    type: z.literal('s3'),
    bucket: bucketName,
    ...bucketSettings.shape,
    region: z
      .string()
      .regex(/^[a-z\d-]+$/i, { error: 'must be a region, such as eu-west-1' })
      .optional(),
    endpoint: endpoint.optional().describe('For an S3-compatible store'),
    pathStyle: z.boolean().optional().describe('Puts the bucket in the path; the default outside AWS'),
    accessKeyId: text.describe("Without it, the SDK's usual credential chain"),
    secretAccessKey: text,
    sessionToken: text,
    roleArn: text.describe('A role to assume with those credentials'),
    externalId: text,
    kmsKeyId: text.describe('Encrypts every object with this KMS key'),
    acl: z.enum(['private', 'bucket-owner-read', 'bucket-owner-full-control']).optional(),
  })
  .superRefine((settings, context) => {
    const needs = [
      ['accessKeyId', 'secretAccessKey'],
      ['secretAccessKey', 'accessKeyId'],
      ['sessionToken', 'accessKeyId'],
      ['externalId', 'roleArn'],
    ] as const;
    for (const [given, needed] of needs) {
      if (settings[given] && !settings[needed]) {
        context.addIssue({ code: 'custom', path: [given], message: `also needs "${needed}"` });
      }
    }
  });

export type S3Settings = z.output<typeof s3Settings>;

/** The endpoint that the settings or the environment name. */
export function endpointOf({ endpoint }: S3Settings): string | undefined {
  return endpoint ?? (process.env.AWS_ENDPOINT_URL_S3 || process.env.AWS_ENDPOINT_URL || undefined);
}
