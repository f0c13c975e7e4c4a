import { defineConnector } from '../connector.ts';
import { postgresLocation } from '../postgres/address.ts';
import { serverRules } from '../postgres/own-rules.ts';
import { urlSecrets } from '../postgres/settings.ts';
import { redshiftSettings } from './settings.ts';

export const redshift = defineConnector({
  settings: redshiftSettings,
  secrets: urlSecrets,
  location: postgresLocation,
  own: { allowed: ['url', 'store', 'iamRole', 'maxConnections'], hasStore: true, ...serverRules },
  grants: async () => (await import('./grants.ts')).grants,
  samples: async () => (await import('./samples.ts')).samples,
  open: {
    async target(settings, { name, store, guard }) {
      const { redshiftTarget } = await import('./target.ts');
      return redshiftTarget({ ...settings, guard }, name, await store(settings.store));
    },
  },
});
