import { capped } from '../cap.ts';
import { defineConnector, listedHosts } from '../connector.ts';
import { snowflakeSettings, type SnowflakeSettings } from './settings.ts';

export const snowflake = defineConnector({
  settings: snowflakeSettings,
  secrets: (settings) => [
    settings.privateKey,
    settings.privateKeyPassphrase,
    settings.accessToken,
    settings.oauthToken,
    settings.oauth?.clientSecret,
  ],
  address: ({ account, url, database, schema }) =>
    [account, url && new URL(url).host, database, schema].map((part) => part?.toUpperCase()),
  location: ({ account, database, schema }) => ({ container: [account, database], inside: schema }),
  own: {
    allowed: [
      'account',
      'user',
      'privateKey',
      'privateKeyPassphrase',
      'accessToken',
      'oauthToken',
      'role',
      'warehouse',
      'database',
      'schema',
      'stage',
      'url',
      'maxConnections',
    ],
    hosts: ({ url, account }) => (url ? listedHosts(url) : [{ name: `${account}.snowflakecomputing.com` }]),
  },
  grants: async () => (await import('./grants.ts')).grants,
  samples: async () => (await import('./samples.ts')).samples,
  open: capped<SnowflakeSettings>({
    async source(settings, context) {
      const { SnowflakeSource } = await import('./source/snowflake-source.ts');
      return new SnowflakeSource(settings, context);
    },
    async target(settings, context) {
      const { SnowflakeTarget } = await import('./target/snowflake-target.ts');
      return new SnowflakeTarget(settings, context);
    },
  }),
});
