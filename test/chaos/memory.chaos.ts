import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import { formatSize } from '../../src/core/quantities.ts';
import { startProxy } from '../stores/proxy.ts';
import { duckdbFile } from '../support/duckdb.ts';
import { startMinio } from '../support/minio.ts';
import { logicalWal, startPostgres } from '../support/postgres.ts';
import { project } from '../support/project.ts';
import { options, tell } from './options.ts';

let postgres, minio;
beforeAll(async () => ([postgres, minio] = await Promise.all([startPostgres(logicalWal), startMinio()])));
afterAll(() => Promise.all([postgres.stop(), minio.stop()]));

const [few, many] = options.short ? [100_000, 300_000] : [100_000, 1_000_000];
const bytesPerSecond = 25e6;

/** Takes uploads slower than the source is read, however many run at once. */
function slowStore() {
  let busyUntil = 0;
  async function* throttled(chunks) {
    for await (const chunk of chunks) {
      busyUntil = Math.max(busyUntil, Date.now()) + (1000 * chunk.length) / bytesPerSecond;
      if (busyUntil - Date.now() > 20) await setTimeout(busyUntil - Date.now());
      yield chunk;
    }
  }
  return startProxy(minio.endpoint, ({ request, forward }: any) =>
    forward({ body: Readable.from(throttled(request)) }),
  );
}

function peakOf(worker) {
  const [, kilobytes] = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${worker.child.pid}/status`, 'utf8'));
  return 1024 * Number(kilobytes);
}

/** Exports and loads rows of 1 KB that do not compress, and gives the worker's peak resident memory. */
async function peakFor(rows: number) {
  const [shop, mart] = [await postgres.createDatabase(), await postgres.createDatabase()];
  const noise = Array.from({ length: 12 }, (_, part) => `sha512(int4send(id) || int4send(${part}))`);
  await shop.query(`CREATE UNLOGGED TABLE t AS SELECT id, encode(${noise.join(' || ')}, 'base64') AS body
    FROM generate_series(1, ${rows}) AS id`);
  const connections = {
    shop: { type: 'postgres', url: shop.url },
    mart: { type: 'postgres', url: mart.url },
    out: { ...(await minio.createBucket()), endpoint: (await slowStore()).endpoint },
  };
  const destinations = { mart: { connection: 'mart' } };
  const acme = { source: 'shop', store: 'out', schedule: 'manual', tables: { t: {} }, destinations };
  const luge = project({ connections, shares: { acme } });
  const worker = await luge.worker();
  await luge.luge('sync');
  const bytes = peakOf(worker);
  await worker.stop();

  const checksum = `SELECT count(*)::int AS rows, sum(hashtextextended(body, id)) AS sum FROM t`;
  const [expected] = await shop.query(checksum);
  expect(await mart.query(checksum)).toEqual([{ rows, sum: expected.sum }]);
  tell(`${rows} rows of 1 KB: the worker's peak resident memory was ${formatSize(bytes)}.`);
  return bytes;
}

test(`memory is about the same for ${few} rows and for ${many}`, async () => {
  const small = await peakFor(few);
  expect((await peakFor(many)) / small).toBeLessThan(1.5);
});

const changedRows = options.short ? 1_000_000 : 10_000_000;

test(`change tracking takes one transaction of ${changedRows} rows in bounded memory`, async () => {
  const shop = await postgres.createDatabase();
  await shop.query(`CREATE TABLE t AS SELECT id, 0 AS n FROM generate_series(1, ${changedRows}) AS id;
    ALTER TABLE t ADD PRIMARY KEY (id)`);
  const connections = { shop: { type: 'postgres', url: shop.url }, out: { type: 'local', path: 'out' } };
  const tables = { t: { method: 'change-tracking', key: 'id' } };
  const luge = project({
    connections,
    shares: { acme: { source: 'shop', store: 'out', schedule: 'manual', tables } },
  });
  await luge.luge('sync');

  /** Each has a new worker, whose peak is of that sync alone. */
  async function peakAfter(transaction, rows) {
    await shop.query(transaction);
    const worker = await luge.worker();
    const startedAt = Date.now();
    const { shares } = await luge.json('sync');
    const [bytes, seconds] = [peakOf(worker), Math.round((Date.now() - startedAt) / 1000)];
    await worker.stop();
    // A warning would tell of a comparison in place of the log.
    expect(shares[0].tables).toMatchObject([{ delivered: { kind: 'increment', rows }, warnings: [] }]);
    tell(`A transaction of ${rows} rows took ${seconds} s, and the worker's peak was ${formatSize(bytes)}.`);
    return bytes;
  }

  const small = await peakAfter('UPDATE t SET n = 1 WHERE id <= 1000', 1000);
  const large = await peakAfter('DELETE FROM t WHERE id % 10 = 0; UPDATE t SET n = id % 7 + 2', changedRows);
  const totals = 'count(*)::text AS rows, sum(id::bigint * n)::text AS sum';
  const files = `read_parquet('${luge.directory}/out/acme/t/**/*.parquet', filename = true)`;
  const latest = `FROM ${files} QUALIFY row_number() OVER (PARTITION BY id ORDER BY filename DESC) = 1`;
  expect(await duckdbFile().query(`SELECT ${totals} FROM (${latest}) WHERE NOT _META_IS_DELETED`)).toEqual(
    await shop.query(`SELECT ${totals} FROM t`),
  );
  // The engine fills its memory before it spills, and a small transaction leaves that unused.
  expect(large - small).toBeLessThan(options.short ? 300e6 : 600e6);
  await luge.luge('remove', 'acme');
});

const text = (kilobytes) => `repeat(md5(id::text) || repeat('x', 968), ${kilobytes}) AS body`;
const wide = Array.from({ length: 1598 }, (_, index) => `id + ${index} AS c${index}`);

// The bounds are for the syncs, and then for the audit, which may use all of the engine's memory. For 2,048 rows of
// 200 kB that is doubled twice, to 2 GiB, and the worker has up to 600 MiB beside it.
test.each([
  ['3,000 rows of 200 kB', 3000, text(200), ['duckdb'], 2.2e9, 2.8e9],
  ['1,600 columns of 5,000 rows', 5000, wide, ['csv', 'duckdb'], 1.6e9, 2.2e9],
  ['30,000 rows of 20 kB', 30_000, text(20), ['csv'], 1.3e9, 2.2e9],
])(
  '%s are synced, all updated and audited under the default memory',
  async (what, rows, values, copies, most, mostForAudit) => {
    const shop = await postgres.createDatabase();
    await shop.query(`CREATE TABLE stamp AS SELECT 1 AS n, 0 AS again;
    CREATE VIEW t AS SELECT id, CASE id WHEN again THEN 3 ELSE n END AS n, ${values} FROM generate_series(1, ${rows}) AS id, stamp`);
    const connections = {
      shop: { type: 'postgres', url: shop.url },
      out: { type: 'local', path: 'out' },
      csv: { type: 'local', path: 'theirs' },
      duckdb: { type: 'duckdb', path: 'mart.duckdb' },
    };
    const settings = { csv: { where: 'id % 10 < 9', format: { type: 'csv' } }, duckdb: {} };
    const destinations = Object.fromEntries(
      copies.map((name) => [name, { connection: name, ...settings[name] }]),
    );
    const tables = { t: { method: 'update-append', key: 'id', cursor: 'n' } };
    const acme = { source: 'shop', store: 'out', schedule: 'manual', tables, destinations };
    const luge = project({ connections, shares: { acme } });
    const worker = await luge.worker();
    const peaks = [];
    // The last lowers the highest cursor, for which the audit compares the whole table.
    for (const change of ['n = 1', 'n = 2', 'again = 1', 'n = 0, again = 0']) {
      await shop.query(`UPDATE stamp SET ${change}`);
      await luge.luge('sync');
      peaks.push(peakOf(worker));
    }
    await luge.luge('verify', '--share', 'acme');
    tell(
      `${what}: the worker's peak after each sync and the verification: ${[...peaks, peakOf(worker)].map(formatSize).join(', ')}.`,
    );
    expect(peaks.at(-2)).toBeLessThan(most);
    expect(peaks.at(-1)).toBeLessThan(mostForAudit);
  },
);
