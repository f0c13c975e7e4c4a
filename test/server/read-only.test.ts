import { describe, expect, test } from '@jest/globals';
import { requireSafeAccess } from '../../src/server/access.ts';
import { routes } from '../../src/server/api.ts';
import { servedProject } from '../support/served-project.ts';

const [token, readToken] = ['a-token-of-some-length', 'another-that-only-reads'];

describe('the read-only token', () => {
  const served = servedProject(
    `CREATE TABLE orders AS SELECT 424242 AS id, 'a private note' AS note`,
    {
      acme: {
        tables: { orders: { method: 'append', key: 'id', cursor: 'id' } },
        destinations: {
          globex: { connection: 'inbox', format: { type: 'lake' } },
          analytics: { connection: 'mart' },
        },
      },
    },
    {},
    { env: { LUGE_CONSOLE_TOKEN: token, LUGE_CONSOLE_READ_TOKEN: readToken } },
  );
  const names = { share: 'acme', table: 'orders', destination: 'globex' };
  async function ask({ method, path }, given) {
    const url = `${served.url}/api${path.replace(/:(\w+)/g, (_, name) => names[name])}`;
    const reply = await fetch(url, { method, headers: { authorization: `Bearer ${given}` } });
    return { path, status: reply.status, text: await reply.text() };
  }

  test('is answered by every GET with no value of a row, also after a verification that found differences', async () => {
    const share = served.running.share('acme');
    await share.sync();
    await served.mart.query(`UPDATE orders_history SET note = 'a private edit'`);
    await share.verify();
    const answers = (given) =>
      Promise.all(routes.filter(({ method }) => method === 'GET').map((route) => ask(route, given)));
    const showsValue = ({ text }) => /424242|a private/.test(text);
    const watched = await answers(readToken);
    expect(watched.filter((answer) => answer.status !== 200 || showsValue(answer))).toEqual([]);
    expect((await answers(token)).filter(showsValue).map(({ path }) => path)).toEqual([
      '/shares/:share',
      '/shares/:share/tables/:table',
    ]);
  });

  test('is refused everything else', async () => {
    const others = routes.filter(({ method }) => method !== 'GET');
    expect(others.map(({ id }) => id)).toEqual(expect.arrayContaining(['previewDestination', 'pause']));
    const answers = await Promise.all(others.map((route) => ask(route, readToken)));
    expect(answers.filter(({ status, text }) => status !== 403 || !text.includes('read-only'))).toEqual([]);
    expect((await served.running.share('acme').status()).paused).toBe(false);
  });

  test.each([
    [{ readToken }, 'needs a full token'],
    [{ token, readToken: token }, 'differs from it'],
    [{ token, readToken: 'short' }, 'read-only token is too short'],
  ])('%j does not start', (tokens, message) => {
    expect(() => requireSafeAccess({ host: '127.0.0.1', ...tokens })).toThrow(message);
  });
});
