// The kinds of connection that a recipient can give, and what is asked for each. The API takes a few more settings.
import type { FieldLook } from '../parts/field.tsx';

export interface OwnField extends FieldLook {
  /** Part of how Luge signs in. These are replaced together. */
  readonly isCredential?: boolean;
}

export interface OwnType {
  readonly title: string;
  readonly isDatabase: boolean;
  readonly fields: Readonly<Record<string, OwnField>>;
  /** Those of the bucket that it loads through. */
  readonly store?: OwnType['fields'];
}

const secret = { isSecret: true, isCredential: true };
const googleKey = { title: 'Service account key', hint: "The JSON file's text", isLong: true, ...secret };
const url = { title: 'URL', hint: 'postgres://user:password@host:5432/database', ...secret };

const s3 = {
  bucket: { title: 'Bucket' },
  region: { title: 'Region', hint: 'Such as eu-west-1' },
  endpoint: { title: 'Endpoint', hint: "Only for a store that is not Amazon's" },
  kmsKeyId: { title: 'KMS key', hint: 'If their bucket needs one' },
  roleArn: { title: 'Role ARN', hint: 'A role for Luge to assume, in place of keys', isCredential: true },
  accessKeyId: { title: 'Access key ID', isCredential: true },
  secretAccessKey: { title: 'Secret access key', ...secret },
  sessionToken: { title: 'Session token', hint: 'Only for temporary keys', ...secret },
};

export const ownTypes: Readonly<Record<string, OwnType>> = {
  s3: { title: 'Amazon S3', isDatabase: false, fields: s3 },
  gcs: {
    title: 'Google Cloud Storage',
    isDatabase: false,
    fields: { bucket: s3.bucket, credentials: googleKey },
  },
  azure: {
    title: 'Azure Blob Storage',
    isDatabase: false,
    fields: {
      account: { title: 'Storage account' },
      container: { title: 'Container' },
      sasToken: { title: 'SAS token', ...secret },
      accountKey: { title: 'Account key', hint: 'In place of a SAS token', ...secret },
    },
  },
  postgres: { title: 'Postgres', isDatabase: true, fields: { url } },
  redshift: {
    title: 'Redshift',
    isDatabase: true,
    fields: { url, iamRole: { title: "The cluster's role", hint: 'Its ARN. By default, its default role' } },
    store: { ...s3, bucket: { title: 'Bucket', hint: 'Rows are loaded through it' } },
  },
  snowflake: {
    title: 'Snowflake',
    isDatabase: true,
    fields: {
      account: { title: 'Account', hint: 'Such as myorg-myaccount' },
      database: { title: 'Database' },
      warehouse: { title: 'Warehouse' },
      role: { title: 'Role' },
      user: { title: 'User', isCredential: true },
      privateKey: { title: 'Private key', hint: 'As PEM text', isLong: true, ...secret },
      privateKeyPassphrase: { title: "The key's passphrase", ...secret },
      accessToken: { title: 'Access token', hint: 'In place of a key', ...secret },
      oauthToken: { title: 'OAuth token', hint: 'In place of a key', ...secret },
    },
  },
  bigquery: {
    title: 'BigQuery',
    isDatabase: true,
    fields: {
      project: { title: 'Project' },
      location: { title: 'Location', hint: 'For a new dataset. US by default' },
      credentials: googleKey,
      accessToken: { title: 'Access token', hint: 'In place of a key', ...secret },
    },
  },
};
