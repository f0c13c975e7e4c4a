import { afterEach, describe, expect, test } from '@jest/globals';
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { snowflakeSettings } from '../../../src/connectors/snowflake/settings.ts';
import { credentials, keys, tokens } from '../../stand-ins/snowflake/sign-in.ts';
import { execute } from '../../stand-ins/snowflake/statements.ts';
import { SqlError } from '../../stand-ins/snowflake/syntax.ts';
import { eventually } from '../../support/eventually.ts';
import { sparePort } from '../../support/spare-port.ts';
import { temporaryFolder, testJob } from '../../support/temporary-folder.ts';
import { filesUnder } from '../../support/test-share.ts';
import { deploy, hours, interrupt, pause, scans, sharedTable, unloads, useSnowflake } from './account.ts';

const snowflake = useSnowflake();
const ids = (count) => Array.from({ length: count }, (_, index) => [String(index)]);
const numbers = (count, table = {}, options = {}) =>
  sharedTable(
    snowflake,
    ['CREATE TABLE t (id INT)', `INSERT INTO t VALUES ${ids(count).map((id) => `(${id})`)}`],
    table,
    options,
  );
const fileARow = { share: { format: { targetFileSize: 1 } } };

afterEach(() => rmSync(join(snowflake.account.folder, 'stages'), { recursive: true, force: true }));

describe('signing in', () => {
  const pem = keys().privateKey.export({ format: 'pem', type: 'pkcs8' });
  const encrypted = keys().privateKey.export({
    format: 'pem',
    type: 'pkcs8',
    cipher: 'aes-256-cbc',
    passphrase: 'open sesame',
  });
  const privateKeyPath = join(temporaryFolder(), 'key.p8');
  writeFileSync(privateKeyPath, `\uFEFF${String(encrypted).replaceAll('\n', '\r\n')}`);
  const oauth = (clientSecret) => ({
    oauth: { clientId: 'luge', clientSecret, tokenUrl: `${snowflake.account.url}/oauth/token` },
  });
  const signedIn = (settings) => numbers(1, {}, { connection: { accessToken: undefined, ...settings } });

  test.each([
    [
      'an encrypted key file saved on Windows',
      () => ({ privateKeyPath, privateKeyPassphrase: 'open sesame' }),
    ],
    ['a key on one line', () => ({ privateKey: pem.replaceAll('\n', '\\n') })],
    ['an access token', () => ({ accessToken: tokens.PROGRAMMATIC_ACCESS_TOKEN })],
    ['an OAuth token', () => ({ oauthToken: tokens.OAUTH })],
    ['OAuth client credentials', () => oauth(tokens.clientSecret)],
  ])('%s works', async (_, settings) => {
    expect((await (await signedIn(settings())).sync()).delivered.rows).toBe(1);
  });

  test.each([
    ["another user's key", () => ({ privateKey: pem, user: 'other' }), 'login-failed'],
    ['a wrong token', () => ({ accessToken: 'wrong-secret' }), 'login-failed'],
    ['a wrong client secret', () => oauth('wrong-secret'), 'login-failed'],
    [
      'a wrong passphrase',
      () => ({ privateKeyPath, privateKeyPassphrase: 'wrong-secret' }),
      'config-invalid',
    ],
    ['no passphrase', () => ({ privateKeyPath }), 'config-invalid'],
    ['a wrong warehouse', () => ({ ...credentials, warehouse: 'huge' }), 'config-invalid'],
    ['a wrong database', () => ({ ...credentials, database: 'nowhere' }), 'not-found'],
    [
      'a server that is down',
      async () => ({ ...credentials, url: `http://127.0.0.1:${await sparePort()}` }),
      'unavailable',
    ],
  ])('%s is told apart, and not quoted', async (_, settings, code) => {
    const t = await signedIn(await settings());
    await expect(t.sync()).rejects.toMatchObject({
      code,
      message: expect.not.stringContaining('wrong-secret'),
    });
  });

  test.each([
    [{ privateKey: 'also' }, /exactly one way/],
    [{ accessToken: undefined }, /exactly one way/],
    [{ url: 'http://acme.example' }, /https/],
    [{ account: 'acme.snowflakecomputing.com' }, /not an address/],
  ])('the settings %j are refused', (settings, message) => {
    expect(() =>
      snowflakeSettings.parse({ type: 'snowflake', database: 'shop', ...credentials, ...settings }),
    ).toThrow(message);
  });
});

describe('queries', () => {
  test("carry the share and table, run on the table's warehouse, and pass through the connection's stage", async () => {
    const t = await numbers(2, { warehouse: 'large' }, { connection: { stage: '@public."my stage"' } });
    await t.query('CREATE STAGE "my stage"');
    const [unload, ...others] = scans(await snowflake.during(() => t.sync()));
    expect([JSON.parse(unload.tag), unload.warehouse, others]).toEqual([
      { application: 'luge', share: 'acme', table: 't' },
      'LARGE',
      [],
    ]);
    expect(unload.sql).toMatch(/^COPY INTO '@SHOP_\d+.PUBLIC."my stage"\/luge\//);
    expect(await t.read()).toEqual(ids(2));
  });

  test('a retry picks up the running unload, through a wait for a lock and an expired token', async () => {
    const t = await numbers(3);
    const queries = await snowflake.during(async () => {
      const query = await interrupt(snowflake, t, /^COPY/, deploy);
      query.status = 'BLOCKED';
      const report = ({ step }) => {
        if (step !== 'unloading in Snowflake') return;
        snowflake.expireTokens();
        query.release();
      };
      expect((await t.attempt('t', undefined, { report })).delivered.rows).toBe(3);
    });
    expect(unloads(queries).map(({ status }) => status)).toEqual(['SUCCESS']);
  });

  test('a pause cancels the unload, and the next sync starts another', async () => {
    const t = await numbers(3);
    const query = await interrupt(snowflake, t, /^COPY/, pause);
    await eventually(() => expect(query.error.code).toBe('000604'));
    await t.sync();
    expect(await t.read()).toEqual(ids(3));
  });

  test('a pause cancels the search for the highest cursor', async () => {
    const t = await numbers(3, { method: 'append', cursor: 'id' });
    const [job, held] = [new AbortController(), snowflake.hold(/MAX\(/)];
    const stopped = t.attempt('t', undefined, { signal: job.signal }).catch((error) => error);
    const query = await held;
    job.abort(pause);
    expect(await stopped).toBe(pause);
    await eventually(() => expect(query.error.code).toBe('000604'));
  });

  test('an account that bans unloads to internal stages is told so', async () => {
    const t = await numbers(1);
    snowflake.account.parameters.PREVENT_UNLOAD_TO_INTERNAL_STAGES = 'TRUE';
    const [findings, error] = [await t.check(), await t.sync().catch((error) => error)];
    delete snowflake.account.parameters.PREVENT_UNLOAD_TO_INTERNAL_STAGES;
    expect(error).toMatchObject({
      code: 'access-denied',
      hint: expect.stringContaining('PREVENT_UNLOAD_TO_INTERNAL_STAGES'),
    });
    expect(findings).toEqual([{ level: 'error', message: error.message, hint: error.hint }]);
  });
});

describe('a large snapshot', () => {
  /** Reads parts straight from the source, up to the checkpoint at which `stop` says so. */
  async function read(t, resume?, stop = (_parts) => false) {
    const [source, plan, job] = [await t.connections.open('source', 'source'), await t.plan(), testJob()];
    const extraction = await source.extract(
      { plan, rows: { kind: 'all' }, markDeletes: false, partBytes: 1, resume },
      job,
    );
    const result = { resumed: extraction.resumed, rows: 0, mostFiles: 0, state: undefined };
    for await (const item of extraction.parts) {
      result.mostFiles = Math.max(result.mostFiles, readdirSync(job.scratch).length);
      if (item.kind === 'local') {
        result.rows += item.rows;
        rmSync(item.file);
      } else {
        result.state = JSON.parse(JSON.stringify(item.state));
        if (stop(result.rows)) break;
      }
    }
    await extraction.close();
    return result;
  }

  test("goes on from its last part, even once the query's result has expired, with little in scratch", async () => {
    const t = await numbers(12);
    const first = await read(t, undefined, (rows) => rows === 5);
    snowflake.advance(30 * hours);
    const queries = await snowflake.during(async () => {
      const { resumed, rows, mostFiles } = await read(t, first.state);
      expect([resumed, rows]).toEqual([true, 7]);
      expect(mostFiles).toBeLessThanOrEqual(2);
    });
    expect(unloads(queries)).toEqual([]);
    expect(snowflake.stagedFiles()).toEqual([]);
  });

  test('starts over when a file has gone from the stage', async () => {
    const t = await numbers(4, {}, fileARow);
    snowflake.before(/^GET .*_0_2_0/, async () =>
      rmSync(join(snowflake.account.folder, 'stages', snowflake.stagedFiles()[2])),
    );
    await expect(t.sync()).rejects.toMatchObject({ code: 'unavailable' });
    expect(t.files('t')).toEqual([]);
    await t.sync();
    expect([await t.read(), snowflake.stagedFiles()]).toEqual([ids(4), []]);
  });

  test.each([3, 0])(
    'is not delivered when Snowflake reports %i of the 4 files that it wrote',
    async (count) => {
      const t = await numbers(4, {}, fileARow);
      snowflake.before(/^COPY/, async (query) => {
        const result: any = await execute(query.session, query);
        query.result = { ...result, rows: result.rows.slice(0, count) };
      });
      await expect(t.sync()).rejects.toThrow(`wrote 4 files, but reported ${count}`);
      expect([await t.last(), snowflake.stagedFiles()]).toEqual([undefined, []]);
      await t.sync();
      expect(await t.read()).toEqual(ids(4));
    },
  );

  test('goes on after a download that failed', async () => {
    const t = await numbers(4, {}, fileARow);
    snowflake.before(/^GET/, () =>
      Promise.reject(new SqlError('000603', 'XX000', 'SQL execution internal error')),
    );
    await expect(t.sync()).rejects.toMatchObject({ code: 'unavailable' });
    await t.sync();
    expect(await t.read()).toEqual(ids(4));
  });

  test("many threads' tiny files become one", async () => {
    const t = await numbers(16);
    snowflake.account.threads = 8;
    await t.sync().finally(() => (snowflake.account.threads = 1));
    expect([await t.read(), filesUnder(join(t.root, 't')).length]).toEqual([ids(16), 2]);
  });
});
