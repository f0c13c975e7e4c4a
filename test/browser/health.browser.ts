import { DuckDBInstance } from '@duckdb/node-api';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { describeHealth } from '../../src/scheduler/health.ts';
import { duckdbFile } from '../support/duckdb.ts';
import { eventually } from '../support/eventually.ts';
import { startPostgres } from '../support/postgres.ts';
import { project } from '../support/project.ts';
import { servedProject } from '../support/served-project.ts';
import { consolePage } from './console-page.ts';

/** A way to a database that can be made to refuse connections, or to take them and never answer. */
async function lineTo(url: string) {
  const [sockets, through] = [[], new URL(url)];
  const port = Number(through.port);
  let isFrozen = false;
  const server = createServer((socket) => {
    sockets.push(socket.on('error', () => {}));
    if (!isFrozen) socket.pipe(connect(port, '127.0.0.1').on('error', () => socket.destroy())).pipe(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  through.port = String(server.address().port);
  function freeze() {
    isFrozen = true;
    for (const socket of sockets) socket.destroy();
  }
  return { url: through.href, freeze, stop: () => (freeze(), void server.close()) };
}

/** Each share is named after the state that it is put in: its badge, and the reasons of its copies. */
const states = {
  // These are looked at first, as they count as failed after about a minute.
  stopped: ['Needs attention', 'being retried, held up at the source', /ECONNREFUSED/],
  locked: ['Needs attention', 'being retried', /PID \d+/],
  frozen: ['Needs attention', 'being retried', /timeout|timed out/i],
  healthy: ['Healthy', ''],
  'new-column': ['Healthy', ''],
  'passed-in-part': ['Healthy', ''],
  unsynced: ['Not synced yet', 'not delivered yet, behind'],
  'paused-share': ['Paused', 'paused, held up at the source'],
  'paused-table': ['Needs attention', 'paused, held up at the source'],
  'paused-destination': ['Needs attention', 'paused, behind'],
  'paused-copy': ['Needs attention', 'paused, behind'],
  diverted: ['Needs attention', 'diverted, behind'],
  late: ['Needs attention', 'late, held up at the source'],
  differing: ['Needs attention', 'failing verification'],
  failed: ['Failing', 'failed, held up at the source'],
} as Record<string, [string, string, RegExp?]>;

describe('the console and luge status', () => {
  const lockable = duckdbFile();
  let postgres, source, target, lock;
  beforeAll(async () => {
    postgres = await startPostgres();
    const [from, to] = [await postgres.createDatabase(), await postgres.createDatabase()];
    await from.query('CREATE TABLE stopped AS SELECT 1 AS id');
    [source, target] = [await lineTo(from.url), await lineTo(to.url)];
    Object.assign(process.env, { SOURCE_URL: source.url, TARGET_URL: target.url });
  });

  const shareOf = (name, { table = {}, destination = undefined, ...share } = {}) => ({
    tables: { t: { from: name, ...table } },
    destinations: { mart: destination ?? { connection: 'mart', schema: name } },
    ...share,
  });
  const served = servedProject(
    Object.keys(states)
      .map((name) => `CREATE TABLE "${name}" AS SELECT 1 AS id, 5 AS code`)
      .join(';'),
    {
      ...Object.fromEntries(Object.keys(states).map((name) => [name, shareOf(name)])),
      healthy: { ...shareOf('healthy'), schedule: '2h' },
      'new-column': { ...shareOf('new-column'), schedule: '0 6 1 1 *' },
      'passed-in-part': shareOf('passed-in-part', { destination: { connection: 'inbox', writeOnly: true } }),
      late: shareOf('late', { table: { freshness: '1s' } }),
      locked: shareOf('locked', { destination: { connection: 'lockable' } }),
      frozen: shareOf('frozen', { destination: { connection: 'target' } }),
      stopped: { ...shareOf('stopped'), source: 'source' },
    },
    {
      lockable: lockable.connection,
      source: { type: 'postgres', url: '${SOURCE_URL}' },
      target: { type: 'postgres', url: '${TARGET_URL}' },
    },
  );
  const ui = consolePage(served);
  const share = (name) => served.running.share(name);
  afterAll(async () => {
    lock?.closeSync();
    for (const line of [source, target]) line.stop();
    await postgres.stop();
  });

  beforeAll(async () => {
    for (const name of Object.keys(states)) if (name !== 'unsynced') await share(name).sync();
    target.freeze();
    await share('frozen').sync({}, { wait: false });
    await share('paused-share').pause();
    await share('paused-table').pause({ table: 't' });
    await share('paused-destination').pause({ destination: 'mart' });
    await share('paused-copy').pause({ table: 't', destination: 'mart' });
    await served.shop.query(`UPDATE "paused-table" SET code = 6; UPDATE "paused-destination" SET code = 6;
      UPDATE "paused-copy" SET code = 6; ALTER TABLE "new-column" ADD note TEXT;
      ALTER TABLE diverted ALTER code TYPE TEXT USING 'A'; DROP TABLE failed`);
    await served.mart.query('UPDATE differing.t_history SET code = 0');
    for (const name of [
      'paused-table',
      'paused-destination',
      'paused-copy',
      'new-column',
      'diverted',
      'failed',
    ])
      await share(name).sync();
    for (const name of ['differing', 'passed-in-part']) await share(name).verify();
    const retrying = (name) =>
      eventually(async () => expect((await share(name).status()).health.reasons).toContain('retrying'));
    await retrying('frozen');
    source.stop();
    lock = await DuckDBInstance.create(lockable.path);
    for (const name of ['stopped', 'locked']) await share(name).sync({}, { wait: false });
    for (const name of ['stopped', 'locked']) await retrying(name);
  }, 180_000);

  const fact = (name, within = ui.page.locator('main')) =>
    within.locator('.facts > div', { has: ui.page.getByText(name, { exact: true }) });
  const timeIn = async (part) =>
    (await part.locator('time').count()) ? part.locator('time').getAttribute('datetime') : undefined;
  const lookOf = async (state) => ({
    words: (await state.textContent()).toLowerCase(),
    isGreen: await state.locator('.dot').evaluate((dot: any) => {
      const [red, green, blue] = globalThis.getComputedStyle(dot).backgroundColor.match(/\d+/g).map(Number);
      return green > red + 40 && green > blue + 30;
    }),
  });

  test('agree on the words, colour, lag and cause of a share in each state', async () => {
    const [{ shares }, text] = await Promise.all([served.json('status'), served.luge('status')]);
    expect(shares.map(({ name }) => name)).toEqual(Object.keys(states).sort());
    await ui.open('/');
    for (const [name, [badge]] of Object.entries(states))
      expect([name, await ui.find('region', name).locator('.badge').textContent()]).toEqual([name, badge]);

    for (const [name, [badge, reasons, cause]] of Object.entries(states)) {
      const { health, tables, destinations } = shares.find((each) => each.name === name);
      const lines = text.split(/^(?=\S)/m).find((part) => part.startsWith(`${name} `));
      expect([name, /; copies: (.*)/.exec(lines)?.[1] ?? '']).toEqual([name, reasons]);
      const [header, isGreen] = [ui.page.locator('.page-header .state'), health.upToDate];
      const expectCopy = async (state, own, words) =>
        expect({ name, ...(await lookOf(state)) }).toEqual({ name, words, isGreen: own.upToDate });

      await ui.open(`/shares/${name}`);
      await ui.find('heading', name).waitFor();
      await ui.find('region', 'Destinations').waitFor();
      expect({ name, ...(await lookOf(header)) }).toEqual({ name, words: badge.toLowerCase(), isGreen });
      expect((await fact('Fresh as of').textContent()).split('Copies: ')[1] ?? '').toBe(reasons);
      const freshAsOf = name === 'unsynced' ? undefined : [health.since, tables[0].checkedAt].sort()[0];
      expect([name, await timeIn(fact('Fresh as of'))]).toEqual([name, freshAsOf]);
      const [, tableWords] = /^ {2}t {2,}(.+?) {2}/m.exec(lines);
      await expectCopy(
        ui.find('table', 'Tables').locator('.state'),
        tables[0].health,
        tableWords.replace('idle', 'up to date'),
      );
      if (cause)
        expect([lines, await ui.page.locator('main').textContent()]).toEqual(
          [cause, cause].map(expect.stringMatching),
        );

      const row = ui.find('region', 'Destinations').getByRole('row', { name: 'mart' });
      for (const path of [`/shares/${name}`, `/shares/${name}/tables/t`]) {
        await ui.open(path);
        await fact(path.endsWith('/t') ? 'Last verification' : 'Fresh as of').waitFor();
        await expectCopy(
          row.locator('.state'),
          destinations[0].health,
          describeHealth(destinations[0].health),
        );
        const lag = row.getByRole('cell').nth(1);
        expect([name, await timeIn(lag)]).toEqual([name, destinations[0].health.since]);
        expect([name, (await lag.textContent()) === 'None']).toEqual([name, isGreen]);
      }
      await expectCopy(header, health, reasons || 'up to date');
    }

    await ui.open('/');
    await ui.find('region', 'failed').waitFor();
    await ui.expectAccessible();
  }, 180_000);

  test('a verification that left a copy out passed in part, and a schedule is told to the minute or in UTC', async () => {
    await ui.open('/shares/passed-in-part/tables/t');
    await fact('Last verification').getByText('Passed in part').waitFor();
    await ui.see('not compared: it is write-only');
    await ui.open('/');
    expect(await fact('Next run', ui.find('region', 'healthy')).textContent()).toMatch(/in 1h 5\dmEvery 2h$/);
    expect(await fact('Next run', ui.find('region', 'new-column')).textContent()).toMatch(
      /0 6 1 1 \*, in UTC$/,
    );
  });

  test('nothing is green once Luge stops answering, nor while no worker runs', async () => {
    const greens = async () =>
      (await Promise.all((await ui.page.locator('main .state').all()).map(lookOf))).map(
        ({ isGreen }) => isGreen,
      );
    await ui.open('/shares/healthy');
    await ui.find('region', 'Destinations').waitFor();
    expect(await greens()).toEqual([true, true, true]);
    lock.closeSync();
    lock = undefined;
    target.stop();
    await served.up.stop();
    await ui.see('Luge does not answer');
    await eventually(async () => expect(await greens()).toEqual([false, false, false]), 10_000);

    const alone = project().start('console', '--port', '0', '--config', join(served.directory, 'luge.yaml'));
    await ui.open('/shares/healthy', (await alone.printed(/Console +(\S+)/))[1]);
    await ui.see('No worker is running');
    await fact('Next run').getByText('No worker').waitFor();
    await ui.page.locator('.page-header').getByText('Needs attention').waitFor();
    expect(await greens()).toEqual([false, false, false]);
    await ui.expectAccessible();
  });
});
