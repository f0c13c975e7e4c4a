import { expect, test } from '@jest/globals';
import { setTimeout } from 'node:timers/promises';
import { eventually } from '../support/eventually.ts';
import * as audit from './audit.ts';
import { startCluster } from './cluster.ts';
import { steps } from './fault-proxies.ts';
import { kinds } from './faults.ts';
import { expectSoundLakes, expectToExpire, watchLakes } from './lakes.ts';
import { options, tell } from './options.ts';
import { sabotage, tally } from './saboteur.ts';
import { asText, digestOf, tables } from './shop.ts';
import { churnTenantsUntil } from './tenants.ts';
import { upsetUntil } from './upsets.ts';

/** Reads the loaded tables over and over, and gives each state that it saw. */
async function watchMart(mart, signal: AbortSignal) {
  const session = await mart.connect();
  await session.query(`SET lock_timeout = '200ms'`);
  const seen = [];
  for (let turn = 0; !signal.aborted; turn++) {
    const table = Object.keys(tables).at(turn % Object.keys(tables).length);
    try {
      seen.push([table, digestOf((await session.query(asText(`SELECT * FROM ${table}`))).rows)]);
    } catch (error) {
      // A frozen worker is in the middle of migrating it.
      if (error.code !== '55P03') throw error;
    }
    await setTimeout(200);
  }
  return seen;
}

test(
  `${options.faults} faults, from seed ${options.seed}, lose, repeat and leave nothing`,
  async () => {
    const cluster = await startCluster();
    const { shop, workers } = cluster;
    tell(`Seed ${options.seed}. A full disk is ${workers[0].disk.means}.`);
    await audit.settle(cluster);

    const startedAt = Date.now();
    const calm = new AbortController();
    const [faults, seen, seenInLakes, upset, tenants] = await Promise.all([
      sabotage(cluster, options.faults).finally(() => calm.abort()),
      watchMart(cluster.mart, calm.signal),
      watchLakes(cluster.lakes, calm.signal),
      upsetUntil(cluster, calm.signal),
      churnTenantsUntil(cluster, calm.signal),
      shop.changeUntil(calm.signal),
    ]);
    tell(...tally(faults), `They took ${Math.round((Date.now() - startedAt) / 1000)} s.`);
    tell(
      `Upsets: ${Object.entries(upset.upsets)
        .map(([kind, count]) => `${kind} ${count}`)
        .join(', ')}.`,
      `After one more sync, ${upset.right} copies were right, ${upset.reported} were reported, and none was wrong and green.`,
      `${tenants.added} tenants were added and ${tenants.removed} removed. All ${tenants.right} that were said to be up to date had just their own rows.`,
    );
    expect(faults.length).toBeGreaterThanOrEqual(options.faults);
    expect(new Set(faults.map(({ kind }) => kind))).toEqual(new Set(Object.keys(kinds)));
    expect(new Set(faults.map(({ step }) => step))).toEqual(new Set(steps));

    await audit.settle(cluster);
    await audit.expectCopiesToEqualSource(cluster);
    // Ticks go on, and replace the backlog's entries while they are listed.
    const strays = await eventually(() => audit.strayObjects(cluster));

    // A write that arrives after its entry's sweep is removed by the table's next commit.
    await shop.addRowEverywhere();
    await audit.settle(cluster);
    await cluster.client.share('acme').pause();
    await audit.expectCopiesToEqualSource(cluster);
    await audit.expectSoundHistories(cluster);
    const deliveries = await audit.expectWholeDeliveries(cluster);
    const lateInLakes = await expectSoundLakes(cluster);
    expect([...seen, ...seenInLakes].filter(([table, digest]) => !shop.hasBeen(table, digest))).toEqual([]);
    await audit.expectNothingLeft(cluster);
    await expectToExpire(cluster, lateInLakes);
    const { transactions, alterations } = shop.counts;
    tell(
      `The source had ${transactions} transactions and ${alterations} changes of columns.`,
      `${deliveries} deliveries, ${seen.length} reads of loaded tables and ${seenInLakes.length} of lake tables each showed a state that the source had been in.`,
      `The workers sent ${workers.map(({ commits }) => commits).join(', ')} commits.`,
      `${strays.length} stray objects waited for their table's next commit, and ${lateInLakes.length} for a lake's version to expire. None is left.`,
      `${audit.expectCleanLogs(cluster)} attempts at activities failed.`,
    );
    expect(workers.map(({ crashes }) => crashes)).toEqual([0, 0, 0]);
  },
  1_800_000 + 3000 * options.faults,
);
