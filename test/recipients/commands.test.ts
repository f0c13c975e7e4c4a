import { expect, test } from '@jest/globals';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { duckdbFile } from '../support/duckdb.ts';
import { startPostgres } from '../support/postgres.ts';
import { folder } from '../tenants/shop.ts';
import { loopback, runningApp } from './added-share.ts';

/** Gives what writes the file as it is now, with a change. */
function editing(app) {
  const text = readFileSync(join(app.directory, 'luge.yaml'), 'utf8');
  return (change) => {
    const config = parse(text);
    change(config);
    app.write(config);
  };
}

async function previewEdit(app, tables) {
  const reply = await fetch(`${app.url}/api/shares/app/settings/preview`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ revision: 1, tables }),
  });
  return ((await reply.json()) as any).effects.map(({ message }) => message).join('\n');
}

test("the file cannot put one customer's rows where another reads", async () => {
  const app = await runningApp({}, {}, { mart: duckdbFile().connection });
  const destinations = {
    globex: folder('globex', { tenant: 17 }),
    hooli: { connection: 'mart', schema: 'hooli', tenant: 17, tables: { orders: {} } },
  };
  expect((await app.api('POST', '', { destinations })).status).toBe(200);
  const edit = editing(app);
  const all = { allTenants: true };
  const refusals: [object, string][] = [
    [{ x: folder('globex/x', { tenant: 18 }) }, 'x would share a folder with destination "globex"'],
    [{ x: folder('globex/x', all) }, 'globex would share a folder with destination "x"'],
    [
      { x: { connection: 'mart', schema: 'hooli', tenant: 18 } },
      'x would share a schema with destination "hooli"',
    ],
    [
      { x: folder('x', { tenant: 18 }), y: folder('x/y', all) },
      'x would share a folder with destination "y"',
    ],
    [
      { x: { connection: 'out', prefix: 'app/x', tenant: 18 } },
      'x would share a folder with the share itself',
    ],
  ];
  for (const [inFile, words] of refusals) {
    edit(({ shares }) => (shares.app.destinations = inFile));
    expect(await app.run('apply')).toMatchObject({ code: 2, stderr: expect.stringContaining(words) });
  }
  expect(await app.run('check')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('the share itself'),
  });

  const allowed = { globex: destinations.globex, x: folder('x', all), y: folder('x/y', all) };
  edit(({ shares }) => (shares.app.destinations = allowed));
  await app.luge('apply');
  await app.luge('remove', 'app');
  edit(({ shares }) => (shares.app.destinations = refusals[0][0]));
  expect((await app.run('apply')).stderr).toContain(refusals[0][1]);
});

test('an added destination keeps its list when the share loses a table, and can still be changed', async () => {
  const listing = (name) => folder(name, { tenant: 17, tables: { orders: {}, countries: {} } });
  const app = await runningApp({}, { destinations: { hooli: listing('hooli') } });
  await app.api('POST', '', { destinations: { globex: listing('globex') } });
  expect(await previewEdit(app, { countries: null })).toContain('It is taken off the list of hooli, along');

  editing(app)(({ shares }) => {
    delete shares.app.tables.countries;
    delete shares.app.destinations;
  });
  await app.luge('apply');
  expect((await app.api('PATCH', '/globex', { paused: true })).json.changed).toEqual(['globex']);
  expect((await app.api('PATCH', '/globex', { tables: { order: {} } })).status).toBe(400);
});

test('a dry run and the recovery commands reach added databases, and go on past one that cannot be used', async () => {
  const postgres = await startPostgres();
  try {
    const [own, broken] = [await postgres.createDatabase(), duckdbFile()];
    const app = await runningApp(
      loopback,
      { tenantDefaults: { tables: { orders: { exclude: ['note'] } } } },
      { broken: broken.connection },
    );
    const destinations = {
      acme: { connection: 'broken', tenant: 18 },
      globex: { connection: { type: 'postgres', url: own.url }, tenant: 17 },
    };
    await app.api('POST', '', { destinations });
    await app.luge('sync');
    expect(await previewEdit(app, { orders: { history: 'type1' } })).toContain('next load into acme, globex');
    const deep = await app.run('check', 'app', '--deep', '--schema', 'luge_check', '--connection', 'other');
    expect(deep.stderr).toContain('Use one of shop, broken.');

    await app.source.query(
      'ALTER TABLE orders ALTER note TYPE INT USING 1; ALTER TABLE orders ALTER id TYPE TEXT',
    );
    const { loads } = (await app.json('apply', '--dry-run')).shares[0];
    const details = ['Column "id" is int32 in the table and text in the delivery'];
    expect(loads).toMatchObject([
      { destination: 'acme', outcome: 'diverted', details },
      { destination: 'globex', outcome: 'diverted', details },
    ]);
    await app.run('sync');

    writeFileSync(broken.connection.path, 'not a database');
    const listed = await app.run('recovery', 'list', '--json');
    expect(listed.code).not.toBe(0);
    expect(JSON.parse(listed.stdout)).toMatchObject({
      recoveries: [{ destination: 'globex', recoveryTable: loads[1].recoveryTable, rows: 1 }],
      failures: [{ subject: 'app → acme' }],
    });

    editing(app)(({ connections }) => delete connections.broken);
    expect(await app.run('recovery', 'fold', 'app/orders', '--retype', 'id')).toMatchObject({
      code: 2,
      stdout: expect.stringContaining('app/orders → globex: folded 1 row'),
      stderr: expect.stringContaining('app → acme: The worker has no connection "broken"'),
    });
    expect(await own.query('SELECT id FROM orders')).toEqual([{ id: '1' }]);
    await app.run('sync');
    const { shares } = JSON.parse(
      (await app.run('status', 'app', '--destination', 'globex', '--json')).stdout,
    );
    expect(shares[0].destinations).toMatchObject([{ name: 'globex', health: { upToDate: true } }]);
  } finally {
    await postgres.stop();
  }
});
