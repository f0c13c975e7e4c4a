import { S3Client, type S3ClientConfig } from '@aws-sdk/client-s3';
import { Agent as HttpAgent } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import { isLugeError, LugeError } from '../../core/errors.ts';
import type { AddressGuard } from '../../system/address-guard.ts';
import { timeoutOf } from '../bucket/settings.ts';
import { diagnose } from './s3-error.ts';
import { endpointOf, type S3Settings } from './settings.ts';

// On Node 20 the SDK would print a notice about its own future versions with every command.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';

/** The endpoint of a store that is not Amazon's, if that is what the settings or the environment name. */
export function compatibleEndpoint(settings: S3Settings): string | undefined {
  const endpoint = endpointOf(settings);
  if (!endpoint) return undefined;
  return /\.(amazonaws\.com(\.cn)?|api\.aws)(:\d+)?(\/|$)/i.test(endpoint) ? undefined : endpoint;
}

export async function createClient(settings: S3Settings, guard?: AddressGuard): Promise<S3Client> {
  const { accessKeyId, secretAccessKey = '', sessionToken, roleArn } = settings;
  const compatible = compatibleEndpoint(settings) !== undefined;
  const timeout = timeoutOf(settings);
  const connection = {
    region: settings.region ?? (await ambientRegion(compatible)),
    credentials: accessKeyId ? { accessKeyId, secretAccessKey, sessionToken } : undefined,
    requestHandler: {
      connectionTimeout: timeout,
      socketTimeout: timeout,
      // Amazon's own hosts need no guard, and are private addresses behind a VPC endpoint.
      ...(guard && endpointOf(settings) && guardedAgents(guard)),
    },
  } satisfies S3ClientConfig;
  // Many compatible stores reject the checksums that the SDK adds. The signature still covers every byte.
  const plain = compatible && !process.env.AWS_REQUEST_CHECKSUM_CALCULATION;

  return new S3Client({
    ...connection,
    ...(roleArn && { credentials: await assumeRole(roleArn, settings, connection) }),
    ...(plain && {
      requestChecksumCalculation: 'WHEN_REQUIRED',
      responseChecksumValidation: 'WHEN_REQUIRED',
    }),
    endpoint: settings.endpoint,
    forcePathStyle: settings.pathStyle ?? compatible,
    followRegionRedirects: true,
  });
}

/** False where the credentials are refused. */
export async function canSignIn(settings: S3Settings): Promise<boolean> {
  const client = await createClient(settings);
  try {
    await client.config.credentials();
    return true;
  } catch (error) {
    if (isLugeError(error, 'login-failed')) return false;
    throw error;
  } finally {
    client.destroy();
  }
}

/** Whole agents, as the SDK leaves an agent's options out of those that it makes for large uploads. */
function guardedAgents({ lookup }: AddressGuard): { httpAgent: HttpAgent; httpsAgent: HttpsAgent } {
  const options = { lookup, keepAlive: true, maxSockets: 50 };
  return { httpAgent: new HttpAgent(options), httpsAgent: new HttpsAgent(options) };
}

/** Any region will do for Amazon, which redirects to the bucket's own. */
async function ambientRegion(compatible: boolean): Promise<string> {
  const fallback = process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION || 'us-east-1';
  return compatible ? fallback : new S3Client().config.region().catch(() => fallback);
}

/** The SDK asks these for each request, and so for each part, and they renew themselves before they expire. */
async function assumeRole(
  roleArn: string,
  settings: S3Settings,
  connection: Pick<S3ClientConfig, 'region' | 'credentials' | 'requestHandler'>,
): Promise<S3ClientConfig['credentials']> {
  const { fromTemporaryCredentials } = await import('@aws-sdk/credential-providers');
  const provider = fromTemporaryCredentials({
    params: { RoleArn: roleArn, ExternalId: settings.externalId, RoleSessionName: 'luge' },
    clientConfig: {
      ...connection,
      endpoint: process.env.AWS_ENDPOINT_URL_STS || compatibleEndpoint(settings),
    },
  });
  // Unexplained, a refusal from STS would read as a missing permission on the bucket.
  const explained: typeof provider = (options) =>
    provider(options).catch((error: unknown) => {
      const { fault, detail } = diagnose(error);
      throw new LugeError(
        fault === 'passing' ? 'unavailable' : 'login-failed',
        `Could not assume the role ${roleArn}: ${detail}.`,
        'Check "roleArn" and "externalId", and that the role trusts these credentials with sts:AssumeRole.',
      );
    });
  return Object.assign(explained, provider);
}
