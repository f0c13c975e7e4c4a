import { z } from 'zod';
import { resolvePath } from '../../system/resolve-path.ts';
import { capped, maxConnections } from '../cap.ts';
import { defineConnector } from '../connector.ts';

const settings = z.strictObject({ type: z.literal('duckdb'), path: z.string().min(1), maxConnections });

export const duckdb = defineConnector({
  settings,
  secrets: () => [],
  address: ({ path }) => [path],
  location: ({ path }) => ({ container: [path], inside: 'main' }),
  isFreeToRead: true,
  localPath: ({ path }) => path,
  samples: async () => (await import('./samples.ts')).samples,
  open: capped<z.output<typeof settings>>({
    async source({ path }, { directory }) {
      const { DuckDbSource } = await import('./source.ts');
      return new DuckDbSource(resolvePath(directory, path));
    },
    async target({ path }, { directory }) {
      const { DuckDbTarget } = await import('./target.ts');
      return new DuckDbTarget(resolvePath(directory, path));
    },
  }),
});
