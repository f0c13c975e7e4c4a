// The lake destination, as readers of both formats see it.
import { paginateListObjectsV2 } from '@aws-sdk/client-s3';
import { expect } from '@jest/globals';
import { setTimeout } from 'node:timers/promises';
import { Connections } from '../../src/connectors/connections.ts';
import { connectors } from '../../src/connectors/registry.ts';
import { StorePath } from '../../src/log/store-path.ts';
import { eventually } from '../support/eventually.ts';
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

/** When each object of a table reached the store, by its path in the table's folder. */
async function arrivalTimes({ client }, table) {
  const [times, Prefix] = [new Map<string, Date>(), `acme/${table}/`];
  for await (const { Contents } of paginateListObjectsV2({ client }, { Bucket: 'lake', Prefix }))
    for (const { Key, LastModified } of Contents) times.set(Key.slice(Prefix.length), LastModified);
  return times;
}

const commitOf = (file) => `_delta_log/${file.split('/')[1].padStart(20, '0')}.json`;

/**
 * In a share that is paused. Each version that is kept must be alike in both formats, and each file must be of one,
 * unless it arrived after the commit that would have removed it. Gives the files that did.
 */
export async function expectSoundLakes({ lakes, shop, minio }) {
  const late = [];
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
    const arrived = await arrivalTimes(minio, table);
    const strays = [...arrived.keys()].filter((path) => path.startsWith('data/') && !named.has(path));
    const isLate = (file) => arrived.get(file) >= arrived.get(commitOf(file));
    expect([table, strays.filter((file) => !isLate(file))]).toEqual([table, []]);
    late.push(...strays.map((file) => root.at(file)));
  }
  return late;
}

/** Files that arrived late go when their version expires, which takes a share that runs. */
export async function expectToExpire({ client }, files: StorePath[]) {
  await client.share('acme').resume();
  for (const { store, path } of files)
    await eventually(async () => expect([path, await store.get(path)]).toEqual([path, undefined]), 120_000);
}
