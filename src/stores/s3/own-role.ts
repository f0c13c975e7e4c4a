// A recipient's role is the one use that their own connection may make of the worker's identity.
import type { Problem } from '../../settings/parse.ts';
import { endpointOf, type S3Settings } from './settings.ts';

export function usesWorkersIdentity({ accessKeyId, roleArn }: Partial<S3Settings>): boolean {
  return accessKeyId === undefined && roleArn !== undefined;
}

export function signInProblems(settings: S3Settings): Problem[] {
  const { accessKeyId, roleArn, externalId, region } = settings;
  const hasEndpoint = endpointOf(settings) !== undefined;
  const faults: [isFound: boolean, setting: string, message: string][] = [
    [!accessKeyId && !roleArn, 'accessKeyId', 'is needed, or else "roleArn"'],
    // Another service would be sent the worker's signature, and need not check the external id.
    [
      usesWorkersIdentity(settings) && hasEndpoint,
      'roleArn',
      'needs "accessKeyId" anywhere but at Amazon\'s usual address',
    ],
    [usesWorkersIdentity(settings) && !externalId, 'externalId', 'is needed with "roleArn"'],
    // It becomes part of the host's name.
    [
      !hasEndpoint && !/^[a-z]+(-[a-z]+)+-\d+$/.test(region ?? 'us-east-1'),
      'region',
      "must be one of Amazon's, such as eu-west-1",
    ],
  ];
  return faults.flatMap(([isFound, setting, message]) => (isFound ? { path: [setting], message } : []));
}
