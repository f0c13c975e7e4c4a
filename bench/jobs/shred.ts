import assert from 'node:assert/strict';
import { join } from 'node:path';
import { formatCount } from '../../src/core/quantities.ts';
import { schema, uri, writeSchema } from '../../test/destinations/database/iglu/schemas.ts';
import type { Job } from '../job.ts';
import { median, seconds } from '../measure.ts';
import { duckdb } from '../table.ts';
import { startWorker } from '../worker.ts';

const targetRate = 159_000;
const schemas = 10;
const entitiesPerEvent = 5;
const tables = Array.from({ length: schemas }, (_, kind) => `com_example_kind${kind}_1`);

const properties = {
  n: { type: 'integer' },
  label: { type: 'string', maxLength: 64 },
  price: { type: 'number', multipleOf: 0.01 },
  seenAt: { type: 'string', format: 'date-time' },
  isNew: { type: 'boolean' },
  geo: { type: 'object', properties: { country: { enum: ['NO', 'PE'] }, lat: { type: 'number' } } },
  tags: { type: 'array', items: { type: 'string' } },
};

/** Entity n has schema n % 10 and the price n / 100. */
function createEvents(path: string, entities: number): Promise<unknown> {
  const data = `{n: n, label: md5(n::VARCHAR), price: n * 0.01, isNew: n % 2 = 0, tags: ['a', 'tag ' || n % 50],
    seenAt: strftime(TIMESTAMP '2024-03-01' + to_seconds(n), '%Y-%m-%dT%H:%M:%SZ'), geo: {country: 'NO', lat: n % 720 / 8}}`;
  return duckdb(
    `CREATE TABLE events AS SELECT uuid() AS event_id, TIMESTAMP '2024-03-01' + to_seconds(e) AS collected_at,
       to_json({
         schema: 'iglu:com.snowplowanalytics.snowplow/contexts/jsonschema/1-0-1',
         data: list_transform(range(e * ${entitiesPerEvent}, (e + 1) * ${entitiesPerEvent}), lambda n:
           {schema: 'iglu:com.example/kind' || n % ${schemas} || '/jsonschema/1-0-0', data: ${data}})
       }) AS contexts
     FROM range(${entities / entitiesPerEvent}) AS r(e)`,
    path,
  );
}

export const shred: Job = {
  title: 'Self-describing JSON of ten schemas, from DuckDB into DuckDB tables',
  baseline: 'the time for a tenth of the entities',
  target: 10,
  async prepare(bench) {
    const folder = bench.folder();
    const tenth = Math.ceil(bench.rows / 30 / schemas) * schemas;
    const sizes = { small: tenth, large: 10 * tenth };
    for (let kind = 0; kind < schemas; kind++) {
      const closed = { required: ['n'], additionalProperties: false };
      writeSchema(join(folder, 'schemas'), schema(uri('1-0-0', `kind${kind}`), properties, closed));
    }

    const events = {
      method: 'append',
      key: 'event_id',
      cursor: 'collected_at',
      shred: { columns: 'contexts', registry: join(folder, 'schemas') },
    };
    const file = (name: string): string => join(folder, `${name}.duckdb`);
    const connections: Record<string, object> = { out: { type: 'local', path: join(folder, 'out') } };
    const shares: Record<string, object> = {};
    for (const [size, entities] of Object.entries(sizes)) {
      await createEvents(file(size), entities);
      connections[size] = { type: 'duckdb', path: file(size) };
      for (let run = 0; run < bench.runs; run++) {
        const name = `${size}${run}`;
        connections[name] = { type: 'duckdb', path: file(name) };
        shares[name] = {
          source: size,
          store: 'out',
          schedule: 'manual',
          tables: { events },
          destinations: { mart: { connection: name } },
        };
      }
    }
    const worker = await startWorker(bench, { connections, shares });
    const times: number[] = [];

    return {
      worker,
      baseline: (run) => worker.sync(`small${run}`),
      luge: async (run) => times.push(await seconds(() => worker.sync(`large${run}`))),
      async check(run) {
        for (const [size, entities] of Object.entries(sizes)) {
          const all = tables
            .map((table, kind) => `SELECT *, ${kind} AS kind FROM ${table}`)
            .join(' UNION ALL ');
          const right = `n % ${schemas} = kind AND label = md5(n::VARCHAR) AND price * 100 = n AND "geo.lat" = n % 720 / 8
            AND seen_at = TIMESTAMP '2024-03-01' + to_seconds(n) AND epoch(root_tstamp - TIMESTAMP '2024-03-01') = n // ${entitiesPerEvent}`;
          const found = await duckdb(
            `SELECT count(*)::INTEGER AS loaded, count(DISTINCT n) FILTER (${right})::INTEGER AS correct FROM (${all})`,
            file(`${size}${run}`),
          );
          assert.deepEqual(found, [{ loaded: entities, correct: entities }]);
        }
      },
      async notes() {
        const rate = Math.round(sizes.large / median(times));
        const verdict = `target ${formatCount(targetRate, 'row')} ${rate >= targetRate ? 'met' : 'MISSED'}`;
        return [
          `${formatCount(sizes.large, 'entity row')}, ${formatCount(rate, 'row')} a second, the sync and the root table included; ${verdict}`,
        ];
      },
    };
  },
};
