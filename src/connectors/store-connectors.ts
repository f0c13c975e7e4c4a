import { azureContainer, azureSecrets, azureSettings } from '../stores/azure/settings.ts';
import { keyProblems, keySecrets } from '../stores/gcs/service-account-key.ts';
import { gcsSettings } from '../stores/gcs/settings.ts';
import { localSettings } from '../stores/local/settings.ts';
import { signInProblems, usesWorkersIdentity } from '../stores/s3/own-role.ts';
import { endpointOf, s3Settings } from '../stores/s3/settings.ts';
import { resolvePath } from '../system/resolve-path.ts';
import { defineConnector, listedHosts } from './connector.ts';

export const local = defineConnector({
  settings: localSettings,
  secrets: () => [],
  address: ({ path }) => [path],
  location: ({ path }) => ({ container: [path] }),
  localPath: ({ path }) => path,
  open: {
    async store({ path }, { directory }) {
      const { LocalStore } = await import('../stores/local/local-store.ts');
      return new LocalStore(resolvePath(directory, path));
    },
  },
});

export const s3 = defineConnector({
  settings: s3Settings,
  grants: async () => (await import('./store-grants.ts')).s3Grants,
  secrets: ({ secretAccessKey, sessionToken }) => [secretAccessKey, sessionToken],
  address: ({ endpoint, bucket, prefix }) => [endpoint, bucket, prefix],
  location: ({ endpoint, bucket, prefix }) => ({ container: [endpoint, bucket], inside: prefix }),
  own: {
    allowed: [
      'bucket',
      'prefix',
      'region',
      'endpoint',
      'pathStyle',
      'accessKeyId',
      'secretAccessKey',
      'sessionToken',
      'roleArn',
      'externalId',
      'kmsKeyId',
      'acl',
    ],
    problems: signInProblems,
    hosts: (settings) => [endpointOf(settings) ?? []].flat().map((url) => ({ name: new URL(url).hostname })),
    role: {
      isNamed: usesWorkersIdentity,
      canAssume: async (settings) => (await import('../stores/s3/s3-client.ts')).canSignIn(settings),
    },
  },
  open: {
    async store(settings, { guard }) {
      const { openS3 } = await import('../stores/s3/s3-bucket.ts');
      return openS3(settings, guard);
    },
  },
});

export const gcs = defineConnector({
  settings: gcsSettings,
  grants: async () => (await import('./store-grants.ts')).gcsGrants,
  secrets: ({ credentials }) => keySecrets(credentials),
  address: ({ endpoint, bucket, prefix }) => [endpoint, bucket, prefix],
  location: ({ endpoint, bucket, prefix }) => ({ container: [endpoint, bucket], inside: prefix }),
  own: {
    allowed: ['bucket', 'prefix', 'credentials', 'kmsKeyName', 'endpoint'],
    problems: ({ credentials }) => keyProblems(credentials),
    hosts: ({ endpoint }) => listedHosts(endpoint),
  },
  open: {
    async store({ keyFile, ...settings }, { directory }) {
      const { openGcs } = await import('../stores/gcs/gcs-bucket.ts');
      return openGcs({ ...settings, keyFile: keyFile && resolvePath(directory, keyFile) });
    },
  },
});

export const azure = defineConnector({
  settings: azureSettings,
  grants: async () => (await import('./store-grants.ts')).azureGrants,
  secrets: azureSecrets,
  address: (settings) => [...azureContainer(settings), settings.prefix],
  location: (settings) => ({ container: azureContainer(settings), inside: settings.prefix }),
  own: {
    allowed: ['container', 'prefix', 'account', 'accountKey', 'sasToken', 'endpoint'],
    problems: ({ accountKey, sasToken }) =>
      accountKey || sasToken ? [] : [{ path: ['accountKey'], message: 'is needed, or else "sasToken"' }],
    hosts: ({ endpoint, account }) =>
      endpoint ? listedHosts(endpoint) : [{ name: `${account}.blob.core.windows.net` }],
  },
  open: {
    async store(settings) {
      const { openAzure } = await import('../stores/azure/azure-bucket.ts');
      return openAzure(settings);
    },
  },
});
