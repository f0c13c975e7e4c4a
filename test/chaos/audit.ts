// What must be true of a cluster's folders and tables, whatever it has been through.
import { expect } from '@jest/globals';
import { dirname } from 'node:path/posix';
import { workingFiles } from '../../src/log/manifest.ts';
import { eventually } from '../support/eventually.ts';
import { altered, asText, digestOf, globexOnly, marker, shareSettings, tables } from './shop.ts';

const { globex, initech } = shareSettings.destinations;
const folders = Object.entries({ out: tables, globex: globex.tables, initech: initech.tables }).flatMap(
  ([bucket, held]) => Object.keys(held).map((table) => ({ bucket, table })),
);

/** Rows as sorted text, in the columns that the source has now. */
function inColumnsOf([model], rows) {
  return rows.map((row) => JSON.stringify(Object.keys(model).map((name) => spelled(row[name])))).sort();
}
const spelled = (value) => (value === 'false' ? 'f' : value);

/** Syncs until a sync has no failure, which may take as long as the retries still under way. */
export function settle({ client }) {
  return eventually(async () => {
    const { tables, destinations } = await client.share('acme').sync();
    const lanes = [...tables, ...destinations.flatMap(({ failures }) => failures)];
    expect(lanes.filter(({ failure }) => failure)).toEqual([]);
  }, 120_000);
}

export async function expectCopiesToEqualSource({ shop, mart, reader, lakes }) {
  for (const { table, delta, iceberg, rows } of lakes) {
    const source = await shop.rows(table);
    for (const format of [delta, iceberg])
      expect([format.name, table, inColumnsOf(source, await rows(await format()))]).toEqual([
        format.name,
        table,
        inColumnsOf(source, source),
      ]);
  }
  for (const { bucket, table } of folders) {
    const source = await shop.rows(table);
    let latest = [];
    for await (const { state } of reader.states(bucket, table)) latest = state;
    const expected = inColumnsOf(source, bucket === 'globex' ? globexOnly(source) : source);
    expect([bucket, table, inColumnsOf(source, latest)]).toEqual([bucket, table, expected]);
    if (bucket !== 'out') continue;
    const loaded = await mart.query(asText(`SELECT * FROM ${table}`));
    expect(['mart', table, inColumnsOf(source, loaded)]).toEqual(['mart', table, expected]);
  }
}

/** After each delivery, a folder must have shown a state that the source was once in. Gives their number. */
export async function expectWholeDeliveries({ shop, reader }) {
  const strange = [];
  for (const { bucket, table } of folders) {
    for await (const { folder, state } of reader.states(bucket, table))
      if (!shop.hasBeen(bucket === 'globex' ? `${table}/globex` : table, digestOf(state)))
        strange.push(folder);
  }
  expect(strange).toEqual([]);
  return [...reader.complete.keys()].filter((folder) => folder.includes('/acme/')).length;
}

/** In a `rewound` table, whose source has lost commits, a row can return to an earlier state, or from being deleted. */
export async function expectSoundHistories({ mart, reader }, rewound: string[] = []) {
  const values = `to_jsonb(h) - '{_valid_from,_valid_to,_is_current,_row_hash}'::text[]`;
  for (const table of Object.keys(tables).filter((name) => tables[name].history !== 'type1')) {
    const misplaced = rewound.includes(table)
      ? 'next < _valid_to OR (next = _valid_to AND is_repeated)'
      : 'next <> _valid_to OR copies > 1';
    const flaws = await mart.query(`SELECT '${table}' AS table, id FROM (
        SELECT *, lead(_valid_from) OVER by_key AS next, lead(${values}) OVER by_key = ${values} AS is_repeated,
          count(*) OVER (PARTITION BY ${values}) AS copies
        FROM ${table}_history AS h WINDOW by_key AS (PARTITION BY id ORDER BY _valid_from)) AS intervals
      WHERE _valid_to <= _valid_from OR (next IS NOT NULL AND _is_current) OR ${misplaced}`);
    expect(flaws).toEqual([]);
    if (altered.includes(table) || tables[table].method === 'full') continue;
    const delivered = [];
    for await (const { added } of reader.states('out', table)) delivered.push(...added);
    const history = await mart.query(asText(`SELECT * FROM ${table}_history`));
    expect([table, history.length, digestOf(history)]).toEqual([
      table,
      delivered.length,
      digestOf(delivered),
    ]);
  }
}

const backlog = 'out/acme/_luge/.backlog/acme';

/** Its last two entries, and the files of keys that the last one names. */
async function neededOfBacklog(reader, objects: string[]) {
  const entries = objects.filter((object) => object.startsWith(`${backlog}/log/`)).slice(-2);
  const { entry, lists } = await reader.readJson(entries.at(-1));
  return [
    ...[entry - 1, entry].map((number) => `${backlog}/log/${String(number).padStart(12, '0')}.json`),
    ...lists.flatMap(({ files }) => files.map(({ path }) => `${backlog}/${path}`)),
  ];
}

const nameOf = (object: string) => object.split(' ')[0];

/** Every object that is neither a part of a complete delivery as it first was, nor a record that a log needs. */
export async function strayObjects({ reader }) {
  const objects = (
    await Promise.all(['out', 'globex', 'initech'].map((name) => reader.list(name, 'acme/')))
  ).flat();
  const parts = new Set([...reader.complete.values()].flat().filter((part) => part.includes('/acme/')));
  expect(objects.filter((object) => parts.has(object))).toHaveLength(parts.size);
  const needed = await neededOfBacklog(reader, objects);
  expect(objects.map(nameOf)).toEqual(expect.arrayContaining(needed));
  // A file of keys is kept for each filtered table that has increments.
  const keyFiles = objects.map(nameOf).filter((name) => name.includes('/holdings/'));
  const oneOfEach = new Map(keyFiles.map((name) => [dirname(name), name]));
  expect(oneOfEach.size).toBe(
    Object.keys(globex.tables).filter((name) => tables[name].method !== 'full').length,
  );
  needed.push(...oneOfEach.values());
  for (const table of Object.keys(tables)) {
    const log = `out/acme/_luge/${table}`;
    const last = await reader.readJson(objects.findLast((object) => object.startsWith(`${log}/log/`)));
    needed.push(...workingFiles(last.position).map((file) => `${log}/${file}`));
  }
  const record =
    /\/(_SUCCESS|head\.json|log\/\d+\.json|(bookmarks|\.columns\/acme)\/\w+\.json|\.share-acme\.json|\.(tables|overrides)\/acme\/\d+\.json|offer\.json) /;
  const isRecord = (object) => record.test(object) && !object.includes('/.backlog/');
  return objects.filter(
    (object) => !parts.has(object) && !isRecord(object) && !needed.includes(nameOf(object)),
  );
}

export async function expectNothingLeft(cluster, workers = cluster.workers) {
  expect(await strayObjects(cluster)).toEqual([]);
  await eventually(async () => {
    expect(workers.flatMap((worker) => worker.scratch())).toEqual([]);
    expect(await cluster.mart.query(`SELECT relname FROM pg_class WHERE relpersistence = 't'`)).toEqual([]);
  });
  const loaded = await cluster.mart.query(`SELECT tablename FROM pg_tables WHERE schemaname = 'public'`);
  expect(loaded).toHaveLength(Object.keys(tables).length + ['_luge_loads'].length);
}

/** Faults must be told as passing ones that Luge knows, with no secret and no row in the telling. */
export function expectCleanLogs({ workers, shop, minio }) {
  const lines = workers.flatMap((worker) => worker.log().split('\n'));
  const secrets = [marker, new URL(shop.url).password, minio.credentials.secretAccessKey];
  expect(lines.filter((line) => secrets.some((secret) => line.includes(secret)))).toEqual([]);
  const failures = lines
    .filter((line) => line.includes('"msg":"Activity failed"'))
    .map((line) => JSON.parse(line).error);
  const isFlippedBit = ({ code, message }) => code === 'delivery-damaged' && message.includes('/upset/');
  expect(
    failures.filter((each) => !['unavailable', 'locked'].includes(each.code) && !isFlippedBit(each)),
  ).toEqual([]);
  return failures.length;
}
