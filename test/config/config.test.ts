import { expect, test } from '@jest/globals';
import { writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { configJsonSchema } from '../../src/config/config-schema.ts';
import { loadConfig } from '../../src/config/load-config.ts';
import { sharesToYaml } from '../../src/config/shares-to-yaml.ts';
import { Connections } from '../../src/connectors/connections.ts';
import { nextTick } from '../../src/settings/schedule.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';

const connections = `connections:
  shop: { type: duckdb, path: ./shop.duckdb }
  out: { type: local, path: ./out }
`;
const clean = `${connections}shares:
  acme:
    source: shop
    store: out
    schedule: 15m
    format: { type: csv, delimiter: "|" }
    tables:
      countries: {}
      orders:
        method: update-append
        key: id
        cursor: [day, seq]
`;
const path = join(temporaryFolder(), 'luge.yaml');

function load(text) {
  writeFileSync(path, text);
  return loadConfig(path);
}

test.each([
  ['a byte order mark and CRLF', `\ufeff${clean.replaceAll('\n', '\r\n')}`],
  ["PowerShell's UTF-16", Buffer.from(`\ufeff${clean}`, 'utf16le')],
  ['markers of a document, and blanks at line ends', `---\n${clean.replaceAll('\n', ' \t\n')}...`],
  ['an alias', clean.replace('  out: {', '  &out out: {').replace('store: out', 'store: *out')],
  [
    'choices in another letter case',
    clean.replace('csv', 'CSV').replace('duckdb,', 'DuckDB,').replace('update-append', 'Update-Append'),
  ],
  ['a table with nothing after it', clean.replace('countries: {}', 'countries:')],
  ['a variable with a default', clean.replace('./out', '"${LUGE_TEST_UNSET:-./out}"')],
  ['a no-break space in a comment', `# Note:\u00a0ours\n${clean}`],
  ['lines that end in CR', clean.replaceAll('\n', '\r')],
  ['a merge key', clean.replace('method: update-append', '<<: { method: update-append }')],
])('a file with %s means the same as a clean one', async (_, text) => {
  expect(await load(text)).toEqual(await load(clean));
});

test.each([
  ['cursor:', 'cursro:', ':15: shares.acme.tables.orders.cursro is not a setting; did you mean "cursor"?'],
  ['path: ./out', 'pth: ./out', ':3: connections.out.pth is not a setting; did you mean "path"?'],
  ['type: local', 'type: ftp', ':3: connections.out.type must be one of'],
  [
    './out',
    '"${LUGE_TEST_UNSET}"',
    ':3: connections.out.path needs the environment variable LUGE_TEST_UNSET',
  ],
  ['countries', '../x', ':11: shares.acme.tables.../x cannot be used as a name'],
  ['countries', 'Orders', 'would be confused with "Orders"'],
  [
    'source: shop',
    'source: shpo',
    ':6: shares.acme.source is "shpo", which is not among the connections; did you mean "shop"?',
  ],
  ['store: out', 'store: shop', 'it must be a folder or a bucket'],
  ['store: out', 'prefix: a', 'add "store"'],
  ['store: out', 'store: out\n    prefix: a/../..', ':8: shares.acme.prefix must be folder names'],
  ['15m', '15 minutes', ':8: shares.acme.schedule must be an interval'],
  ['key: id', '', 'update-append needs a key'],
  ['csv', 'json', 'delimiter applies only to "type: csv"'],
  ['    store: out', '\tstore: out', ':7: Tabs are not allowed'],
  ['source: shop', 'source:\u00a0shop', ':6: This line has a no-break space'],
  ['    store: out', '\u00a0\u00a0\u00a0\u00a0store: out', ':7: This line has a no-break space'],
  ['tables:', 'tables:\u00a0', ':10: This line has a no-break space'],
  ['countries:', 'countries\u00a0:', ':11: This line has a no-break space'],
  ['path: ./out', 'path:\u00a0./out', ':3: This line has a no-break space'],
  ['{ type: csv, delimiter: "|" }', '{ type: csv }\u00a0', ':9: This line has a no-break space'],
  ['key: id', 'key: id\u200b', ':14: This line has an invisible character (U+200B)'],
  ['countries', 'orders', ':12: Map keys must be unique'],
])('%j written as %j is refused with its line', async (from, to, message) => {
  await expect(load(clean.replace(from, to))).rejects.toMatchObject({
    code: 'config-invalid',
    message: expect.stringContaining(message),
  });
});

test.each([
  ['{ type: postgres, url:postgres://me:hunter2@localhost/shop }', 'shop.url:… is not a setting'],
  ['{ type: postgres, postgres://me:hunter2@localhost/shop }', 'shop.url is missing'],
  ['{ type: s3, secretAccessKey: *hunter2 }', 'Unresolved alias'],
  ['\n    secretAccessKey: |hunter2', ':3: Block scalar header'],
])('a slip beside a secret, as in %j, does not show it', async (connection, cause) => {
  const { message } = await load(`connections:\n  shop: ${connection}\n`).catch((error) => error);
  expect(message).toContain(cause);
  expect(message).not.toContain('hunter2');
});

const lines = (count, line) => Array.from({ length: count }, (_, n) => `${line(n)}\n`).join('');
const doubling = (seed) => `a0: &a0 ${seed}\n${lines(40, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`)}`;

test.each([
  ['an alias bomb', doubling('[x, x]'), 'Aliases may expand 20000 times'],
  ['an alias bomb of empty lists', doubling('[]'), 'Aliases may expand'],
  ['many aliases of a long text', `a: &a ${'x'.repeat(1e5)}\nb:\n${lines(9000, () => '- *a')}`, 'to 4.0 MB'],
  ['an alias of itself', 'connections: &c { a: *c }', ':1: Aliases may expand'],
  ['endless nesting', `connections: ${'['.repeat(50_000)}`, 'luge.yaml:1'],
  [
    'a letter in Latin-1',
    Buffer.from(clean.replace('./out', './é'), 'latin1'),
    'not valid for encoding utf-8',
  ],
  ['too many bytes', '#'.repeat(4_000_001), 'larger than 4.0 MB'],
  [
    'too many tables',
    clean + lines(1999, (n) => `      t${n}: {}`),
    'has 2001 entries, and the limit is 2000',
  ],
  [
    'too many destinations',
    `${clean}    destinations:\n${lines(5001, (n) => `      d${n}: { connection: out }`)}`,
    'has 5001 entries, and the limit is 5000',
  ],
  [
    'too many destinations for a share with no store',
    `${clean.replace(/ +store: .*\n/, '')}    destinations:\n${lines(101, (n) => `      d${n}: { connection: out }`)}`,
    'has 101 entries, and the limit is 100',
  ],
  [
    'a setting that only the client may give',
    `${clean}    storedDestinations: ${'a'.repeat(32)}\n`,
    'storedDestinations is not a setting',
  ],
  ['too long a name', clean.replace('countries', 'n'.repeat(129)), 'at most 128 characters'],
])('a file with %s is refused', async (_, text, message) => {
  await expect(load(text)).rejects.toMatchObject({
    code: 'config-invalid',
    message: expect.stringContaining(message),
  });
});

test('exported shares load as they were, with the defaults left out', async () => {
  const config = await load(clean);
  const exported = sharesToYaml(config.shares);
  expect(exported).not.toMatch(/targetFileSize|history|concurrency/);
  expect(await load(connections + exported)).toEqual(config);
});

test('the JSON Schema takes a right file and refuses a typo', async () => {
  const [{ Ajv2020 }, { parse }] = await Promise.all([import('ajv/dist/2020.js'), import('yaml')]);
  const isValid = new Ajv2020({ strict: false, logger: false }).compile(configJsonSchema() as object);
  expect([isValid(parse(clean)), isValid(parse(clean.replace('key:', 'kye:')))]).toEqual([true, false]);
});

test('a cron line is read in UTC', () => {
  expect(new Date(nextTick('30 6 * * 1', Date.parse('2024-03-01T10:00Z'))).toISOString()).toBe(
    '2024-03-04T06:30:00.000Z',
  );
});

test.each([
  ['~/out', join(homedir(), 'out')],
  ['"~"', homedir()],
  ['./~/out', join(dirname(path), '~/out')],
  ['~out', join(dirname(path), '~out')],
])('the path %s starts at the home folder only after "~/"', async (written, meant) => {
  const config = await load(connections.replace('./out', written));
  const store = await new Connections(config.connections, config.directory).open('store', 'out');
  expect(store.url('')).toBe(meant);
});

test("a secret is blanked whole, though another connection's is part of it", () => {
  const url = (password) => ({ type: 'postgres', url: `postgres://me:${password}@localhost/shop` });
  const both = new Connections({ shop: url('hunter'), mart: url('hunter-gatherer') }, '.');
  expect(both.redact('hunter-gatherer and hunter')).toBe('*** and ***');
});
