import {
  BlobSASPermissions,
  BlobServiceClient,
  StorageSharedKeyCredential,
  type BlobClient,
  type BlobGenerateSasUrlOptions,
  type HttpAuthorization,
  type UserDelegationKey,
} from '@azure/storage-blob';
import { LRUCache } from 'lru-cache';
import { LugeError } from '../../core/errors.ts';
import { parseDuration } from '../../core/quantities.ts';
import type { AzureSettings } from './settings.ts';

export interface Account {
  readonly client: BlobServiceClient;
  /** What the service needs to read a blob for a copy, even within one account. */
  lend(blob: BlobClient): Promise<{ url: string; sourceAuthorization?: HttpAuthorization }>;
  /** A URL that reads this blob alone, for someone outside the account. */
  sign(blob: BlobClient, expiresAt: number): Promise<string>;
}

const options = { retryOptions: { maxTries: 3, retryDelayInMs: 500 } };
const hourMs = parseDuration('1h');

export async function signIn(settings: AzureSettings): Promise<Account> {
  const { account = '', accountKey, sasToken, connectionString } = settings;
  const url = settings.endpoint ?? `https://${account}.blob.core.windows.net`;
  if (connectionString) return withSecret(fromConnectionString(connectionString));
  if (accountKey)
    return withSecret(
      new BlobServiceClient(url, new StorageSharedKeyCredential(account, accountKey), options),
    );
  if (sasToken)
    return withSecret(new BlobServiceClient(`${url}?${sasToken.replace(/^\?/, '')}`, undefined, options));
  return withEntra(url);
}

function withSecret(client: BlobServiceClient): Account {
  const hasKey = client.credential instanceof StorageSharedKeyCredential;
  return {
    client,
    // Without a key, the blob's URL already ends with the SAS token.
    lend: async (blob) => ({
      url: hasKey ? await blob.generateSasUrl(readUntil(Date.now() + hourMs)) : blob.url,
    }),
    async sign(blob, expiresAt) {
      if (hasKey) return blob.generateSasUrl(readUntil(expiresAt));
      throw new LugeError(
        'unsupported',
        'A connection with a SAS token cannot sign a URL for one blob.',
        'Give it "accountKey", or use Microsoft Entra sign-in.',
      );
    },
  };
}

function readUntil(time: number): BlobGenerateSasUrlOptions {
  return { permissions: BlobSASPermissions.parse('r'), expiresOn: new Date(time) };
}

async function withEntra(url: string): Promise<Account> {
  if (!url.startsWith('https:')) {
    throw new LugeError(
      'config-invalid',
      `Microsoft Entra sign-in needs an https endpoint, and ${url} is not one.`,
      'Give "accountKey" or "sasToken".',
    );
  }
  const { DefaultAzureCredential, getBearerTokenProvider } = await import('@azure/identity');
  const credential = new DefaultAzureCredential();
  const token = getBearerTokenProvider(credential, 'https://storage.azure.com/.default');
  const client = new BlobServiceClient(url, credential, options);
  // A SAS ends with the key that signed it, so there is a key for each hour in which some expire.
  const keys = new LRUCache<number, UserDelegationKey>({
    max: 4,
    fetchMethod: (hour) =>
      client.getUserDelegationKey(new Date(Date.now() - hourMs), new Date(hour * hourMs)),
  });
  return {
    client,
    sign: async (blob, expiresAt) =>
      blob.generateUserDelegationSasUrl(
        readUntil(expiresAt),
        await keys.forceFetch(Math.ceil(expiresAt / hourMs)),
      ),
    lend: async (blob) => ({
      url: blob.url,
      sourceAuthorization: { scheme: 'Bearer', value: await token() },
    }),
  };
}

function fromConnectionString(connectionString: string): BlobServiceClient {
  try {
    return BlobServiceClient.fromConnectionString(connectionString.trim(), options);
  } catch {
    throw new LugeError(
      'config-invalid',
      'The Azure connection string is not valid.',
      'Copy it whole from the storage account\'s "Access keys" or "Shared access signature" page.',
    );
  }
}
