import { afterEach, expect, jest, test } from '@jest/globals';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sharingLimits } from '../../src/server/sharing/limits.ts';
import { recordOffer } from '../../src/sharing/offer.ts';
import { eventually } from '../support/eventually.ts';
import { sparePort } from '../support/spare-port.ts';
import { filesUnder } from '../support/test-share.ts';
import { caller, served, statusOf, tablePath, tenants } from './served.ts';

afterEach(() => void jest.restoreAllMocks());

const firstUrl = async ({ query }, table = 'orders') => (await query({}, table)).files[0].url;

test("Luge's own URLs take ranges and HEAD, on any server", async () => {
  const s = await served();
  const globex = await s.recipient();
  const url = (await firstUrl(globex)).replace(s.url, await s.start());
  const whole = Buffer.from(await (await fetch(url)).arrayBuffer());
  const part = async (range) => {
    const response = await fetch(url, { headers: { range: `bytes=${range}` } });
    return [response.status, Buffer.from(await response.arrayBuffer())];
  };
  expect((await fetch(url, { method: 'HEAD' })).headers.get('content-length')).toBe(String(whole.length));
  expect(await part('4-9')).toEqual([206, whole.subarray(4, 10)]);
  expect(await part('-8')).toEqual([206, whole.subarray(-8)]);
  expect((await part(`${whole.length}-`))[0]).toBe(416);

  const port = await sparePort();
  await s.start({ port, publicUrl: 'https://sharing.example.com/acme/' });
  expect(await firstUrl(caller(`http://127.0.0.1:${port}`, globex.token))).toMatch(
    /^https:\/\/sharing\.example\.com\/acme\/files\//,
  );
});

test('a URL gives nothing once it is altered or old, or its token is revoked', async () => {
  const s = await served();
  const [globex, initech] = [await s.recipient(), await s.recipient('initech')];
  const url = await firstUrl(globex);
  const packedIn = (signed) => /files\/([^?]+)/.exec(signed)[1];
  const grantIn = (signed) => JSON.parse(Buffer.from(packedIn(signed), 'base64url').toString());
  const altered = (change) =>
    url.replace(
      packedIn(url),
      Buffer.from(JSON.stringify({ ...grantIn(url), ...change })).toString('base64url'),
    );

  expect(await statusOf(altered({}))).toBe(200);
  for (const wrong of [
    altered({ path: '_delta_log/00000000000000000000.json' }),
    altered({ expiresAt: Date.now() + 1e9 }),
    altered({ id: '../offer' }),
    altered(grantIn(await firstUrl(initech, 'invoices'))),
    url.replace(/\?.*/, ''),
    `${url}0`,
  ])
    expect(await statusOf(wrong)).toBe(403);

  const clock = jest.spyOn(Date, 'now').mockReturnValue(Date.now() + sharingLimits.urlLifetimeMs);
  expect(await statusOf(url)).toBe(403);
  clock.mockRestore();
  await globex.revoke();
  expect([await statusOf(url), (await globex.query()).status]).toEqual([403, 401]);

  const brief = await s.recipient('globex', 60_000);
  expect((await brief.query()).files[0].expirationTimestamp).toBe(brief.record.expiresAt);
});

test('what is taken out of the file is no longer served, and nothing is while the file is invalid', async () => {
  const s = await served();
  const [globex, initech] = [await s.recipient(), await s.recipient('initech')];
  const urls = [await firstUrl(globex), await firstUrl(initech, 'invoices')];
  writeFileSync(s.file, 'shares: [');
  expect(await globex.query()).toMatchObject({ status: 500, text: expect.not.stringContaining('luge.yaml') });

  s.acme.configure({ destinations: { globex: { ...s.acme.share.destinations.globex, tables: {} } } });
  s.save();
  expect([await globex.tables(), (await globex.query()).status]).toEqual([[], 404]);
  expect((await initech.call('/shares')).status).toBe(401);
  expect(await Promise.all(urls.map((url) => statusOf(url)))).toEqual([404, 403]);
});

test('nor is what the running share has lost, and a destination that is put back needs new tokens', async () => {
  const s = await served();
  const [globex, initech] = [await s.recipient(), await s.recipient('initech')];
  const { connections, share } = s.acme;
  await recordOffer(connections, {
    ...share,
    destinations: { globex: { ...share.destinations.globex, tables: {} } },
  });
  expect((await globex.query()).status).toBe(404);
  await recordOffer(connections, share);
  expect([(await globex.query()).status, (await initech.call('/shares')).status]).toEqual([200, 401]);
});

test('a folder that was written for another destination gives nothing', async () => {
  const s = await served();
  cpSync(join(s.to('initech').root, 'invoices'), join(s.to('copied').root, 'orders'), { recursive: true });
  s.set({ globex: { ...tenants.globex, prefix: 'copied' } });
  s.save();
  const { tables, query } = await s.recipient();
  expect([await tables(), (await query()).text]).toEqual([[], (await query({}, 'none')).text]);
});

test('requests are logged by recipient, and neither the log nor a store holds a token or a signed URL', async () => {
  const s = await served();
  const globex = await s.recipient();
  const url = await firstUrl(globex);
  await statusOf(url);
  await statusOf(url.replace('/files/', '/other/'));
  await caller(s.url, `${globex.token}0`).call('/shares');

  const who = { share: 'acme', destination: 'globex', tokenId: globex.record.id, table: 't', status: 200 };
  await eventually(() =>
    expect(s.logged.slice(1)).toMatchObject([
      { ...who, method: 'POST', version: 0, files: 1 },
      { ...who, route: '/files/:grant' },
      { status: 404 },
      { status: 401, address: '127.0.0.1' },
    ]),
  );
  const { directory } = s.acme;
  const paths = filesUnder(directory);
  const stored = paths.map((path) => readFileSync(join(directory, path), 'latin1')).join();
  for (const secret of [globex.token.slice(-64), url.slice(-128)])
    expect(JSON.stringify(s.logged) + stored).not.toContain(secret);
  expect(paths.filter((path) => path.includes(globex.record.id))).toEqual([
    expect.stringMatching(/^out\/acme\/_luge\/\.sharing\//),
  ]);
});

test('requests are limited in size and rate, and no caller uses up the allowance of another', async () => {
  const s = await served();
  const [globex, initech] = [await s.recipient(), await s.recipient('initech')];
  const large = { jsonPredicateHints: 'x'.repeat(sharingLimits.bodyBytes) };
  expect(await initech.query(large, 'invoices')).toMatchObject({
    status: 413,
    body: { errorCode: 'MALFORMED_REQUEST' },
  });
  expect((await initech.call(`${tablePath('invoices')}/query`, '{')).status).toBe(400);

  jest.spyOn(Date, 'now').mockReturnValue(Date.now());
  async function untilLimited({ call }) {
    for (let count = 0; count < 1000; count++) {
      const { status, headers } = await call('/shares');
      if (status === 429) return [count, Number(headers['retry-after']) > 0];
    }
  }
  expect(await untilLimited(globex)).toEqual([sharingLimits.callsPerRecipient, true]);
  // The two recipients' first requests count too.
  expect(await untilLimited(caller(s.url, 'wrong'))).toEqual([sharingLimits.unknownPerAddress - 2, true]);
  expect((await initech.call('/shares')).status).toBe(200);
});
