import { literal } from '../../engine/sql.ts';
import type { LeastGrants } from '../grants.ts';
import { grantedNames, schemaGrant } from '../postgres/grants.ts';
import { awsPolicy, bucketArn, keysUnder, trustGrants } from '../store-grants.ts';
import { transitFolder } from './settings.ts';

export const grants: LeastGrants = (settings, place, store) => {
  const names = grantedNames(settings, place);
  const role = settings.iamRole ? literal(settings.iamRole) : 'default';
  const Resource = `${bucketArn(store)}/${keysUnder(store, transitFolder)}`;
  return [
    schemaGrant(names, 'TEMP'),
    {
      step: 'If the cluster has revoked ASSUMEROLE from PUBLIC, run this too.',
      text: `GRANT ASSUMEROLE ON ${role} TO ${names.user} FOR COPY;`,
    },
    {
      step: 'Give the AWS user or role that Luge signs in as this policy.',
      text: awsPolicy([{ Action: ['s3:PutObject', 's3:DeleteObject', 's3:AbortMultipartUpload'], Resource }]),
    },
    ...trustGrants(place.externalId),
    {
      step: "Give the cluster's role this policy.",
      text: awsPolicy([
        { Action: ['s3:ListBucket', 's3:GetBucketLocation'], Resource: bucketArn(store) },
        { Action: 's3:GetObject', Resource },
      ]),
    },
  ];
};
