import { keyProblems, keySecrets } from '../../stores/gcs/service-account-key.ts';
import { capped } from '../cap.ts';
import { defineConnector, listedHosts } from '../connector.ts';
import { bigQuerySettings, type BigQuerySettings } from './settings.ts';

export const bigquery = defineConnector({
  settings: bigQuerySettings,
  secrets: (settings) => [settings.accessToken, ...keySecrets(settings.credentials)],
  address: ({ endpoint, project, dataset }) => [endpoint && new URL(endpoint).host, project, dataset],
  location: ({ project, dataset }) => ({ container: [project], inside: dataset }),
  own: {
    allowed: [
      'project',
      'dataset',
      'location',
      'credentials',
      'accessToken',
      'endpoint',
      'readEndpoint',
      'maximumBytesBilled',
      'maxConnections',
    ],
    problems: ({ accessToken, credentials }) => (accessToken ? [] : keyProblems(credentials)),
    hosts: ({ endpoint, readEndpoint }) => listedHosts(endpoint, readEndpoint),
  },
  grants: async () => (await import('./grants.ts')).grants,
  samples: async () => (await import('./samples.ts')).samples,
  open: capped<BigQuerySettings>({
    source: async (settings, context) => (await import('./source.ts')).openSource(settings, context),
    target: async (settings, context) => (await import('./target/target.ts')).openTarget(settings, context),
  }),
});
