import { GetObjectCommand, ListObjectsV2Command } from '@aws-sdk/client-s3';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../support/eventually.ts';
import { startMinio } from '../support/minio.ts';
import { servedProject } from '../support/served-project.ts';
import { folder, schema, tables } from '../tenants/shop.ts';
import { consolePage } from './console-page.ts';

const markup = '<img src=x onerror=alert(1)>';
const many = Array.from({ length: 5000 }, (_, index) => `customer-${String(index).padStart(4, '0')}`);

describe('running the recipients', () => {
  const served = servedProject(
    `${schema}; UPDATE orders SET note = 'for ' || tenant_id; INSERT INTO orders VALUES (5, 17, '${markup}')`,
    {
      app: {
        tenantColumn: 'tenant_id',
        tables,
        tenantDefaults: { tables: { orders: {}, items: { mask: 'note' }, countries: {} } },
        destinations: {
          acme: folder('acme', { tenant: 17 }),
          zeta: folder('zeta', { tenant: 18 }),
          analytics: { connection: 'mart', allTenants: true },
        },
      },
      wide: {
        tenantColumn: 'tenant_id',
        tables: { orders: tables.orders },
        destinations: Object.fromEntries(
          many.map((name) => [name, folder(`wide/${name}`, { tenant: name })]),
        ),
      },
    },
    {},
    { env: { LUGE_RECIPIENT_HOSTS: '127.0.0.1' }, flags: ['--sharing-port', '0'] },
  );
  const ui = consolePage(served);
  const inbox = (...parts) => join(served.directory, 'inbox', ...parts);
  const rowsOf = (table) =>
    table
      .locator('tbody tr')
      .evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent.trim())));
  const names = () => ui.find('region', 'Destinations').getByRole('rowheader').allTextContents();
  const badge = (text) => ui.page.locator('.page-header').getByText(text).waitFor();
  const added = async () =>
    (await served.running.destinations('app').list()).destinations.filter(({ origin }) => origin === 'added');
  async function type(fields: Record<string, string>) {
    for (const [label, text] of Object.entries(fields)) {
      await ui.tabTo(ui.page.getByLabel(label, { exact: true }));
      await ui.page.keyboard.press('ControlOrMeta+a');
      await ui.page.keyboard.insertText(text);
    }
  }
  let minio;
  beforeAll(async () => void (minio = await startMinio()));
  afterAll(() => minio.stop());

  test('the list has the failing ones first, and each has a page with its tables, lag and deliveries', async () => {
    const share = served.running.share('app');
    mkdirSync(inbox('zeta/orders/version=1'), { recursive: true });
    writeFileSync(inbox('zeta/orders/version=1/theirs.csv'), 'id');
    await share.sync();
    await ui.open('/shares/app');
    await ui.page
      .getByRole('navigation', { name: 'Share' })
      .getByRole('link', { name: 'Destinations' })
      .click();
    await ui.find('searchbox', 'Search destinations').waitFor();
    await eventually(async () => expect(await names()).toEqual(['zeta', 'acme', 'analytics']));
    await ui.expectAccessible();
    await ui.pressByKeyboard('Not up to date 1');
    await eventually(async () => expect(await names()).toEqual(['zeta']));

    await ui.pressByKeyboard('zeta', 'link');
    await badge('Failed');
    await ui.page.getByRole('alert').getByText('zeta/orders').waitFor();
    const states = async () =>
      (await rowsOf(ui.find('table', 'Its tables')))
        .map(([table, state]) => `${table}: ${state.split(',')[0]}`)
        .sort();
    expect(await states()).toEqual(['countries: Up to date', 'items: Up to date', 'orders: Failed']);
    await ui.see('Masked: note');
    await ui.expectAccessible();

    rmSync(inbox('zeta/orders'), { recursive: true });
    await ui.pressByKeyboard('Sync now');
    await badge('Up to date');
    await ui.pressByKeyboard('Pause');
    await badge('Paused');
    await served.shop.query(`INSERT INTO orders VALUES (6, 18, 'x'), (7, 18, 'y'), (8, 16, 'z')`);
    await share.sync();
    await badge('Paused, behind');
    await ui.find('region', 'Destination').getByText('Last right').waitFor();
    await ui.pressByKeyboard('Resume');
    await ui.pressByKeyboard('Sync now');
    await badge('Up to date');
    const delivered = async () =>
      (await rowsOf(ui.find('region', 'Recent deliveries')))
        .filter((row) => row[1] === 'orders')
        .map((row) => row.slice(2).join());
    await eventually(async () => expect(await delivered()).toEqual(['Increment,1,2', 'Snapshot,1,1']));
    await ui.pressByKeyboard('Backfill');
    await ui.pressByKeyboard('Start backfill');
    await eventually(async () => expect((await delivered())[0]).toBe('Snapshot,2,3'));
    expect(await ui.page.locator('main').textContent()).not.toContain('for 18');

    await ui.open('/shares/app/destinations/analytics');
    await ui.find('region', 'Recent deliveries').getByText('The last loaded').nth(2).waitFor();
    expect(await rowsOf(ui.find('table', 'Its tables'))).toHaveLength(3);
  });

  test('among 5,000 it shows a page at a time, and finds any by a part of its name', async () => {
    await ui.open('/shares/wide/destinations');
    await ui.see('Page 1 of 5,000 destinations');
    expect(await names()).toEqual(many.slice(0, 50));
    await ui.press('Next');
    await eventually(async () => expect(await names()).toEqual(many.slice(50, 100)));
    await ui.find('searchbox', 'Search destinations').fill('MER-499');
    await eventually(async () => expect(await names()).toEqual(many.slice(4990)));
    await ui.find('searchbox', 'Search destinations').fill('nobody');
    await ui.see('No destination matches');
  });

  test("a customer's bucket is added under the grants shown, gets what the preview showed, changes its keys, and is offboarded", async () => {
    await served.running.share('app').sync();
    const bucket = await minio.createBucket();
    const keysOf = (user) => ({
      'Access key ID': user.accessKeyId,
      'Secret access key': user.secretAccessKey,
      'Session token': user.sessionToken,
    });
    await ui.open('/shares/app/destinations');
    await ui.pressByKeyboard('Add destination', 'link');
    await type({ Name: 'globex' });
    await ui.pick('Connection', 'Their Amazon S3');
    await type({ Bucket: bucket.bucket, Endpoint: bucket.endpoint });
    await ui.pressByKeyboard('Show grants');
    const { Statement } = JSON.parse(await ui.find('list', 'Grants').locator('pre').textContent());
    await ui.expectAccessible();

    await type(keysOf(await minio.granted(bucket, ['ListBucket'])));
    await ui.pressByKeyboard('Preview rows');
    await ui.page
      .getByRole('dialog')
      .getByText(/tenant/)
      .first()
      .waitFor();
    expect(await ui.page.getByRole('dialog').locator('table').count()).toBe(0);
    await ui.page.keyboard.press('Escape');
    await type({ Tenant: '17' });
    await ui.pressByKeyboard('Test connection');
    await ui.see(/s3:PutObject/);
    const user = await minio.underPolicy(bucket, Statement);
    await type(keysOf(user));
    await ui.pressByKeyboard('Test connection');
    await ui.see('The test passed');
    await ui.pressByKeyboard('Choose tables, and mask or leave out columns', 'checkbox');
    expect(await ui.page.getByText('The test passed').count()).toBe(0);
    expect(await ui.find('button', 'Save').isDisabled()).toBe(true);
    for (const table of ['orders', 'items']) await ui.pressByKeyboard(table, 'checkbox');
    await type({ 'Leave out in orders': 'tenant_id' });
    await ui.expectAccessible();

    await ui.pressByKeyboard('Preview rows');
    await ui.find('group', 'Rows of items').waitFor();
    const [orders, items] = [
      await rowsOf(ui.find('group', 'Rows of orders')),
      await rowsOf(ui.find('group', 'Rows of items')),
    ];
    expect(orders.sort()).toEqual([
      ['1', 'for 17'],
      ['5', markup],
    ]);
    expect(items).toEqual([['10', '1', expect.stringMatching(/^[\da-f]{16,}$/)]]);
    await ui.expectAccessible();
    await ui.page.keyboard.press('Escape');
    expect(await added()).toEqual([]);

    await ui.pressByKeyboard('Save');
    await badge('Up to date');
    const keys = async () =>
      ((await minio.client.send(new ListObjectsV2Command({ Bucket: bucket.bucket }))).Contents ?? []).map(
        ({ Key }) => Key,
      );
    const Key = (await keys()).find((key) => /^globex\/items\/.*parquet$/.test(key));
    const file = join(served.directory, 'items.parquet');
    writeFileSync(
      file,
      await (
        await minio.client.send(new GetObjectCommand({ Bucket: bucket.bucket, Key }))
      ).Body.transformToByteArray(),
    );
    expect(await served.shop.query(`SELECT note FROM '${file}'`)).toEqual([{ note: items[0][2] }]);

    await ui.pressByKeyboard('Change credentials');
    await type({ ...keysOf(user), 'Secret access key': 'a-wrong-secret' });
    await ui.pressByKeyboard('Test and save');
    await ui.page.getByRole('dialog').getByRole('alert').waitFor();
    await ui.expectAccessible();
    await type(keysOf(await minio.underPolicy(bucket, Statement)));
    await ui.pressByKeyboard('Test and save');
    await ui.see('Changed the credentials of globex');
    await ui.find('region', 'Actions').getByText('Add a destination').waitFor();
    expect(await ui.page.content()).not.toContain(user.secretAccessKey);

    await ui.pressByKeyboard('Offboard');
    await ui.pressByKeyboard('Also delete all that Luge delivered there, for good', 'checkbox');
    await ui.expectAccessible();
    expect(await keys()).not.toEqual([]);
    await ui.pressByKeyboard('Delete and remove');
    await ui.find('dialog', 'globex is removed').waitFor();
    await ui.pressByKeyboard('Close');
    await ui.find('searchbox', 'Search destinations').waitFor();
    expect([await keys(), await added()]).toEqual([[], []]);
  });

  test('a Delta Sharing recipient is given a profile that works until it is revoked, and removing it leaves its lake', async () => {
    await served.running.share('app').sync();
    await ui.open('/shares/app/new-destination');
    await ui.pressByKeyboard('Delta Sharing');
    await type({ Name: 'hooli', Tenant: '17' });
    await ui.pick('Connection', 'inbox');
    await ui.pressByKeyboard('Save');
    await badge('Up to date');
    await ui.find('region', 'Recent deliveries').getByText('Snapshot').nth(2).waitFor();

    await ui.pressByKeyboard('Make a profile');
    await ui.pressByKeyboard('Make it');
    const [download] = await Promise.all([
      ui.page.waitForEvent('download'),
      ui.pressByKeyboard('Download hooli.share', 'link'),
    ]);
    const { endpoint, bearerToken } = JSON.parse(readFileSync(await download.path(), 'utf8'));
    const ask = () =>
      fetch(`${endpoint}/shares/app/all-tables`, { headers: { authorization: `Bearer ${bearerToken}` } });
    expect((await (await ask()).json()).items.map(({ name }) => name)).toEqual([
      'countries',
      'items',
      'orders',
    ]);
    await ui.expectAccessible();
    await ui.pressByKeyboard('Close');
    await ui.page.getByRole('button', { name: /^Revoke / }).waitFor();
    await ui.expectAccessible();
    await ui.page.getByRole('button', { name: /^Revoke / }).press('Enter');
    await ui.pressByKeyboard('Revoke it');
    await ui.see('It has no token');
    expect((await ask()).status).toBe(401);

    await ui.pressByKeyboard('Offboard');
    await ui.pressByKeyboard('Remove');
    await ui.see('Removed hooli');
    expect([await added(), existsSync(inbox('hooli/orders/_delta_log'))]).toEqual([[], true]);
  });

  test('a database is added in a schema of its own, and one that is taken is refused', async () => {
    await served.running.share('app').sync();
    await ui.open('/shares/app/new-destination');
    await ui.pressByKeyboard('Database');
    await type({ Name: 'acme', Tenant: '17', Filter: 'true' });
    await ui.pick('Connection', 'mart');
    await ui.pressByKeyboard('Save');
    await ui.see("is one of the config file's");
    await type({ Name: 'initech' });
    await ui.pressByKeyboard('Save');
    await badge('Up to date');
    expect(await served.mart.query('SELECT id FROM initech.orders ORDER BY id')).toEqual([
      { id: 1 },
      { id: 5 },
    ]);
  });
});
