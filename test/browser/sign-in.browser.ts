import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { servedProject } from '../support/served-project.ts';
import { sparePort } from '../support/spare-port.ts';
import { consolePage } from './console-page.ts';

const [token, readToken] = ['a-token-of-some-length', 'another-that-only-reads'];

describe('behind a proxy, with tokens', () => {
  let port, proxyPort, publicUrl;
  const flags = [];
  beforeAll(async () => {
    [port, proxyPort] = [await sparePort(), await sparePort()];
    publicUrl = `http://127.0.0.1:${proxyPort}`;
    flags.push('--port', `${port}`, '--public-url', publicUrl);
  });
  const served = servedProject(
    `CREATE TABLE orders AS SELECT 1 AS id, TIMESTAMP '2024-01-01 10:00' AS updated_at`,
    {
      acme: {
        tables: { orders: { method: 'update-append', key: 'id', cursor: 'updated_at' } },
        destinations: { globex: { connection: 'inbox', format: { type: 'lake' } } },
      },
    },
    {},
    {
      env: { LUGE_CONSOLE_TOKEN: token, LUGE_CONSOLE_READ_TOKEN: readToken },
      flags,
    },
  );
  // As most proxies do by default, it names the console's own address in Host.
  const proxy = createServer((asked, reply) => {
    const { method, url: path } = asked;
    const headers = { ...asked.headers, host: `127.0.0.1:${port}` };
    const passed = request({ host: '127.0.0.1', port, method, path, headers }, (answer) =>
      answer.pipe(reply.writeHead(answer.statusCode, answer.headers)),
    );
    asked.pipe(passed.on('error', () => reply.destroy()));
  });
  beforeAll(() => once(proxy.listen(proxyPort, '127.0.0.1'), 'listening'));
  afterAll(() => void proxy.close().closeAllConnections());
  const ui = consolePage(served);
  async function signIn(path, given) {
    await ui.open(path);
    await ui.page.getByLabel('Token').fill(given);
    await ui.page.keyboard.press('Enter');
  }

  test('a sign-in holds in a new tab, and a sign-out ends it in all', async () => {
    expect(served.url).toBe(publicUrl);
    await signIn('/shares/acme', token);
    await ui.pressByKeyboard('Sync now');
    await ui.page.locator('.page-header').getByText('Healthy').waitFor();
    const tab = await ui.page.context().newPage();
    await tab.goto(`${publicUrl}/#/shares/acme/tables/orders`);
    await tab.getByText('2024-01-01 10:00:00').waitFor();

    await ui.page.bringToFront();
    await ui.expectAccessible();
    await ui.pressByKeyboard('Sign out');
    for (const page of [ui.page, tab]) await page.getByRole('heading', { name: 'Sign in to Luge' }).waitFor();
    expect(
      await tab.evaluate('JSON.stringify([localStorage, sessionStorage, document.cookie])'),
    ).not.toContain(token);
  });

  test('the read-only token sees how things stand, with nothing to press and no value of a row', async () => {
    await served.running.share('acme').sync();
    await signIn('/', readToken);
    await ui.see('Read-only');
    for (const [path, text] of [
      ['/', 'Fresh as of'],
      ['/shares/acme', 'globex'],
      ['/shares/acme/catalog', 'updated_at'],
      ['/shares/acme/destinations', 'Up to date'],
      ['/shares/acme/destinations/globex', 'Snapshot'],
      ['/shares/acme/new-destination', 'full token'],
      ['/shares/acme/tables/orders', 'The first delivery'],
    ]) {
      await ui.open(path);
      await ui.see(text);
      const offered = await ui.page
        .locator('main :is(button, a.button, [role=switch]):not(:disabled)')
        .evaluateAll((controls) => controls.map((control) => control.ariaLabel ?? control.textContent));
      const acting = /Pause|Sync|Backfill|Verify|Add|Preview|Offboard|Make|Share orders|strategy/;
      expect([path, offered.filter((name) => acting.test(name))]).toEqual([path, []]);
      expect(await ui.page.content()).not.toContain('2024-01-01');
    }
    await ui.expectAccessible();
  });
});
