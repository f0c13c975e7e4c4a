// The lake destination, as readers of both formats see it.
import { expect } from '@jest/globals';
import { setTimeout } from 'node:timers/promises';
import { Connections } from '../../src/connectors/connections.ts';
import { connectors } from '../../src/connectors/registry.ts';
import { StorePath } from '../../src/log/store-path.ts';
import { lakeReader } from '../support/lake-reader.ts';
import { digestOf, shareSettings } from './shop.ts';

export async function openLakes(bucket) {
  const store = await new Connections({ lake: connectors.s3.settings.parse(bucket) } as any, '.').open(
    'store',
    'lake',
  );
  return Object.keys(shareSettings.destinations.lake.tables).map((table) => {
    const root = new StorePath(store, `acme/${table}`);
    return { table, root, ...lakeReader(root) };
  });
}

/** Reads each table's latest version over and over, in one format and then the other, and gives each state that it saw. */
export async function watchLakes(lakes, signal: AbortSignal) {
  const seen = [];
  for (let turn = 0; !signal.aborted; turn++) {
    const { table, delta, iceberg, rows } = lakes[(turn >> 1) % lakes.length];
    seen.push([table, digestOf(await rows(await (turn % 2 ? iceberg() : delta())))]);
    await setTimeout(400);
  }
  return seen;
}

/** In a share that is paused. Each version that is kept must be alike in both formats, and each file must be of one. */
export async function expectSoundLakes({ lakes, shop }) {
  for (const { table, root, versions, delta, iceberg, rows } of lakes) {
    const named = new Set();
    for (const version of await versions()) {
      const found = await delta(version);
      expect((await iceberg(version)).files).toEqual(found.files);
      expect([table, version, shop.hasBeen(table, digestOf(await rows(found)))]).toEqual([
        table,
        version,
        true,
      ]);
      for (const file of found.files) named.add(file);
    }
    const stored = (await root.at('data').list()).map(({ path }) => `data/${path}`);
    expect(stored.filter((file) => !named.has(file))).toEqual([]);
  }
}
