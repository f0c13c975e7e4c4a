import { defineConnector } from '../connector.ts';
import { postgresAddress, postgresLocation } from './address.ts';
import { serverRules } from './own-rules.ts';
import { postgresSettings, urlSecrets } from './settings.ts';

export const postgres = defineConnector({
  settings: postgresSettings,
  secrets: urlSecrets,
  address: postgresAddress,
  location: postgresLocation,
  own: { allowed: ['url', 'maxConnections'], ...serverRules },
  grants: async () => (await import('./grants.ts')).grants,
  samples: async () => (await import('./samples.ts')).samples,
  open: {
    async source(settings, { name }) {
      const { PostgresSource } = await import('./source/postgres-source.ts');
      return new PostgresSource(settings, name);
    },
    async target(settings, { name, guard }) {
      const { postgresTarget } = await import('./target/server-target.ts');
      return postgresTarget({ ...settings, guard }, name);
    },
  },
});
