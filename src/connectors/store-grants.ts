// The least that a destination needs in each kind of store. The stores' pages of the manual have the same.
import type { Grant, KnownSettings, LeastGrants } from './grants.ts';

interface Statement {
  readonly Action: string | readonly string[];
  readonly Resource?: string;
  readonly Principal?: object;
  readonly Condition?: object;
}

export function awsPolicy(statements: readonly Statement[]): string {
  const Statement = statements.map((statement) => ({ Effect: 'Allow', ...statement }));
  return JSON.stringify({ Version: '2012-10-17', Statement }, null, 2);
}

export function bucketArn({ bucket = '<bucket>' }: KnownSettings): string {
  return `arn:aws:s3:::${bucket}`;
}

/** Matches all that is in a folder. A policy takes `*`, `?` and `$` literally only as `${*}` and so on. */
export function keysUnder({ prefix = '' }: KnownSettings, folder: string): string {
  const parts = `${prefix}/${folder}`.split('/').filter(Boolean);
  return [...parts.map((part) => part.replace(/[*?$]/g, '${$&}')), '*'].join('/');
}

export function trustGrants(externalId: string | undefined): Grant[] {
  if (externalId === undefined) return [];
  const trust = {
    Principal: { AWS: "<the ARN of the worker's own role or user>" },
    Action: 'sts:AssumeRole',
    Condition: { StringEquals: { 'sts:ExternalId': externalId } },
  };
  return [{ step: 'Give the role this trust policy.', text: awsPolicy([trust]) }];
}

export const s3Grants: LeastGrants = (settings, { root, writeOnly, externalId }) => {
  const { acl, kmsKeyId } = settings;
  const keys = keysUnder(settings, root);
  const actions = [
    's3:PutObject',
    ...(acl ? ['s3:PutObjectAcl'] : []),
    ...(writeOnly ? [] : ['s3:GetObject', 's3:DeleteObject', 's3:AbortMultipartUpload']),
  ];
  const statements = [
    ...(writeOnly ? [] : [{ Action: 's3:ListBucket', Resource: bucketArn(settings) }]),
    { Action: actions, Resource: `${bucketArn(settings)}/${keys}` },
  ];
  return [
    { step: 'Give the user or role this policy.', text: awsPolicy(statements) },
    ...(kmsKeyId ? [{ step: `Allow it kms:GenerateDataKey and kms:Decrypt on the key ${kmsKeyId}.` }] : []),
    ...trustGrants(externalId),
  ];
};

export const gcsGrants: LeastGrants = ({ bucket = '<bucket>', kmsKeyName }, { writeOnly }) => {
  const role = writeOnly
    ? 'a custom role with storage.objects.create and storage.objects.delete'
    : 'roles/storage.objectUser';
  const onKey = `Give the project's Cloud Storage service agent roles/cloudkms.cryptoKeyEncrypterDecrypter on ${kmsKeyName}.`;
  return [
    { step: `Give the service account ${role} on the bucket ${bucket}.` },
    ...(kmsKeyName ? [{ step: onKey }] : []),
  ];
};

export const azureGrants: LeastGrants = ({ container = '<container>' }, { writeOnly, isShared }) => {
  const permissions = writeOnly ? 'Write (w)' : 'Read, Write, Delete and List (rwdl)';
  const step = isShared
    ? "Give the storage account's key. A SAS token cannot sign the URLs that Delta Sharing hands out."
    : `Make a SAS token for the container ${container}, with ${permissions}.`;
  return [{ step }];
};
