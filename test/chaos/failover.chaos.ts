import { afterAll, expect, test } from '@jest/globals';
import { eventually } from '../support/eventually.ts';
import { logicalWal, startPostgres } from '../support/postgres.ts';
import * as audit from './audit.ts';
import { startCluster } from './cluster.ts';
import type { Moment } from './fault-proxies.ts';
import { options, tell } from './options.ts';
import { digestOf, exact } from './shop.ts';

/** The primary dies as a worker sends a request that matches. A standby that `lags` loses commits that were delivered. */
const failovers = [
  { lags: true, during: 'a commit of changed keys', request: /^PUT .*\.backlog\/acme\/log\// },
  { lags: false, during: 'a read of the slot', request: /pg_logical_slot_peek/ },
  { lags: true, during: 'a commit of a delivery', request: /^PUT .*\/payments\/log\// },
  { lags: true, during: 'an advance of the slot', request: /pg_replication_slot_advance/ },
].slice(0, options.short ? 1 : 4);

const servers = [];
afterAll(() => Promise.all(servers.map((server) => server.stop())));

async function untilCaughtUp(shop, standby) {
  const [{ end }] = await shop.query('SELECT pg_current_wal_lsn() AS end');
  await eventually(async () =>
    expect(await standby.query(`SELECT WHERE pg_last_wal_replay_lsn() >= '${end}'`)).toHaveLength(1),
  );
}

async function stopStreaming(standby) {
  await standby.query(`ALTER SYSTEM SET primary_conninfo = ''`);
  await standby.query('SELECT pg_reload_conf()');
  await eventually(async () => expect(await standby.query('TABLE pg_stat_wal_receiver')).toEqual([]));
}

test('after a standby is promoted, every copy comes to equal it, also where it has lost commits', async () => {
  servers.push(await startPostgres(logicalWal));
  const cluster = await startCluster(servers[0]);
  const { shop, workers } = cluster;
  const states = () => Promise.all(exact.map(async (table) => digestOf(await shop.rows(table))));
  const changeFor = (milliseconds) => shop.changeUntil(AbortSignal.timeout(milliseconds));
  await audit.settle(cluster);

  for (const { lags, during, request } of failovers) {
    const primary = servers.at(-1);
    servers.push(await primary.startReplica());
    const standby = await servers.at(-1).openDatabase(new URL(shop.url).pathname.slice(1));
    await changeFor(2000);
    await untilCaughtUp(shop, standby);
    if (lags) {
      await stopStreaming(standby);
      // A cursor method would keep the rows that are lost, so only the other tables have any.
      await shop.change([...exact, ...exact]);
      await audit.settle(cluster);
      await audit.expectCopiesToEqualSource(cluster);
    }

    const held: Moment[] = [];
    cluster.onMoment = (moment: Moment) =>
      void (request.test(moment.text) ? held.push(moment) : moment.pass());
    await shop.change(exact);
    if (!lags) await untilCaughtUp(shop, standby);
    const before = await states();
    await eventually(() => expect(held).not.toHaveLength(0));
    await primary.stop();
    await standby.query('SELECT pg_promote()');
    await shop.moveTo(standby);
    const promotedAt = Date.now();
    const after = await states();
    expect(exact.filter((_, index) => after[index] !== before[index])).toEqual(lags ? exact : []);
    cluster.onMoment = (moment: Moment) => moment.pass();
    held.forEach((moment) => moment.pass());

    // These take the transaction ids, the keys and the places in the WAL of the commits that were lost.
    await shop.change([...exact, ...exact, ...exact].reverse());
    await audit.settle(cluster);
    const seconds = Math.round((Date.now() - promotedAt) / 1000);
    await audit.expectCopiesToEqualSource(cluster);
    tell(
      `Every copy was current ${seconds} s after a failover in ${during}${lags ? ' that lost commits' : ''}.`,
    );
  }

  await changeFor(2000);
  await shop.addRowEverywhere();
  await audit.settle(cluster);
  await cluster.client.share('acme').pause();
  await audit.expectCopiesToEqualSource(cluster);
  await audit.expectWholeDeliveries(cluster);
  await audit.expectSoundHistories(cluster, exact);
  await audit.expectNothingLeft(cluster);
  audit.expectCleanLogs(cluster);
  expect(await shop.query('SELECT FROM pg_replication_slots')).toHaveLength(1);
  expect(workers.map(({ crashes }) => crashes)).toEqual([0, 0, 0]);
}, 900_000);
