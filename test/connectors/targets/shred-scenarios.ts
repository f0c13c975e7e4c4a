import { describe, expect, test } from '@jest/globals';
import { literal } from '../../../src/engine/sql.ts';
import {
  contexts,
  entity,
  schema,
  unstructEvent,
  uri,
  writeSchema,
} from '../../destinations/database/iglu/schemas.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';
import { loading, table, type NewTarget } from './loading.ts';

export const things = 'com_example_thing_1';
export const integer = { type: 'integer' };
export const thing = (a, version = '1-0-0') => entity(uri(version), { a });

/** SQL that inserts or replaces a row of "t". Its cursor is so many seconds after 10:00. */
export function put(id, second, json, name = 't') {
  const text = literal(typeof json === 'string' ? json : JSON.stringify(json));
  return `INSERT OR REPLACE INTO ${name} (id, ts, j, gone) VALUES (${id}, TIMESTAMP '2024-03-01 10:00:00' + to_seconds(${second}), ${text}, false);`;
}

export const eventColumns = 'id INTEGER PRIMARY KEY, ts TIMESTAMP, j VARCHAR, gone BOOLEAN';

/** The table "t", whose column "j" is shredded. The registry starts with a thing 1-0-0 that has these properties. */
export async function shredding(
  newTarget: NewTarget,
  settings = {},
  properties: object = { a: integer },
  more = {},
) {
  const registry = temporaryFolder();
  const publish = (version, own, rest?) => writeSchema(registry, schema(uri(version), own, rest));
  publish('1-0-0', properties, more);
  const t = {
    method: 'update-append',
    key: 'id',
    cursor: 'ts',
    deleteFlag: 'gone',
    shred: { columns: 'j', registry },
  };
  return { ...(await loading(newTarget, eventColumns, { ...t, ...settings })), registry, publish };
}

/** What every target must do with self-describing JSON. */
export function shredScenarios(newTarget: NewTarget) {
  describe('shredding', () => {
    test('a purge takes back the past of a withheld column with its entities, and then every table', async () => {
      const mart = await shredding(newTarget);
      await mart.change(put(1, 0, thing(1)) + put(2, 0, thing(2)));
      await mart.change(put(1, 1, thing(3)));
      const { mart: settings } = mart.acme.share.destinations;
      mart.acme.configure({ destinations: { mart: { ...settings, tables: { t: { exclude: ['j'] } } } } });
      await mart.load({ backfill: 'tighter' });

      expect((await mart.dropPast()).removed).toMatchObject({ row: 1, column: 1 });
      expect(await mart.history('id')).toEqual(table('1 current', '2 current'));
      expect(await mart.query('SELECT COUNT(*) FROM {t} AS r WHERE r.[j] IS NULL')).toEqual(table('2'));
      expect(await mart.rows('a', things)).toEqual([]);

      expect(await mart.purge()).toMatchObject([{ removed: { table: 2, row: 2 }, unreached: [] }]);
      for (const name of ['t', 't_history', things]) expect(await mart.columns(name)).toBeUndefined();
      expect(await mart.purge()).toEqual([]);
    });

    test('gives each entity a typed row that names its schema and its root', async () => {
      const mart = await shredding(
        newTarget,
        {},
        {
          a: integer,
          price: { type: 'number', multipleOf: 0.01 },
          ratio: { type: 'number' },
          isNew: { type: 'boolean' },
          day: { type: 'string', format: 'date' },
          seenAt: { type: 'string', format: 'date-time' },
          geo: { type: 'object', properties: { postCode: { type: 'string', minLength: 2, maxLength: 2 } } },
          tags: { type: 'array' },
        },
      );
      const data = `{"a":9007199254740993,"price":12345678901234567.89,"ratio":0.5,"isNew":true,"day":"2024-02-29",
        "seenAt":"2024-03-01T12:00:00.5+02:00","geo":{"postCode":"ø😀"},"tags":[1.10,"x"]}`;
      await mart.change(put(1, 5, `{"schema":"${uri('1-0-0')}","data":${data}}`));

      expect(
        await mart.rows(
          'schema_vendor, schema_name, schema_format, schema_version, root_id, ref_root, ref_tree, ref_parent, a, tags',
          things,
        ),
      ).toEqual(table('com.example thing jsonschema 1-0-0 1 t ["t","thing"] t 9007199254740993 [1.10,"x"]'));
      const postCode = await mart.inTarget(async ({ dialect }) => dialect.quote('geo.post_code'));
      expect(
        await mart.query(`SELECT ${postCode} FROM {${things}} AS s WHERE [price] * 100 = 1234567890123456789 AND [ratio] = 0.5 AND [is_new]
          AND [day] = '2024-02-29' AND [seen_at] = '2024-03-01 10:00:00.5' AND [root_tstamp] = '2024-03-01 10:00:05'`),
      ).toEqual([['ø😀']]);
    });

    test("keeps entities in step with their root's updates, deletes and backfills", async () => {
      const mart = await shredding(newTarget);
      mart.publish('1-0-1', { a: { type: 'string' } });
      const first = await mart.change(
        put(1, 0, contexts(thing(10), thing(10), thing('x', '1-0-1'), thing('bad'))) +
          put(2, 0, unstructEvent(thing(20))) +
          put(3, 0, [thing(30)]),
      );
      expect(await mart.rows('root_id, a', things)).toEqual(table('1 10', '1 10', '2 20', '3 30'));
      expect(await mart.rows('root_id, root_column, entity, reason', 't_rejected')).toEqual([
        ['1', 'j', JSON.stringify(thing('bad')), 'Fails its schema: data/a must be integer'],
      ]);
      expect(first.recoveries).toEqual([
        {
          table: expect.stringMatching(/thing_1_0_1_recovered_\d+$/i),
          rows: 1,
          reasons: [expect.any(String)],
        },
      ]);
      expect(first.warnings).toEqual([expect.stringMatching(/t_rejected holds 1 rejected row/i)]);

      const second = await mart.change(
        `${put(1, 1, thing(11))} UPDATE t SET gone = true, ts = ts + INTERVAL 1 SECOND WHERE id = 2`,
      );
      expect(await mart.rows('root_id, a', things)).toEqual(table('1 11', '3 30'));
      expect(second).toMatchObject({ recoveries: [], warnings: [] });

      await mart.source.query('DELETE FROM t WHERE id = 3');
      await mart.acme.backfill();
      await mart.load();
      await mart.load({ backfill: 'again' });
      expect(await mart.rows('root_id, a', things)).toEqual(table('1 11'));
    });

    test('widens and adds columns, also for a patched schema, and old versions still load', async () => {
      const small = { a: { type: 'integer', maximum: 100 }, z: { enum: ['on', 'off'] } };
      const mart = await shredding(newTarget, {}, small, { required: ['a'] });
      await mart.change(put(1, 0, entity(uri('1-0-0'), { a: 1, z: 'on' })));
      mart.publish('1-0-1', { ...small, z: { enum: ['on', 'suspended'] }, m: integer }, { required: ['a'] });
      await mart.change(put(2, 1, entity(uri('1-0-1'), { a: 2, z: 'suspended', m: 7 })));
      mart.publish('1-0-0', { ...small, a: integer }, { required: ['a'] });
      await mart.change(put(3, 2, entity(uri('1-0-0'), { a: 1e12, z: 'off' })));
      expect(await mart.rows('a, z, m', things)).toEqual(
        table('1 on -', '2 suspended 7', '1000000000000 off -'),
      );
    });

    test('leaves out the entities of a row that "merge: incremental" turns down', async () => {
      const mart = await shredding(newTarget, { merge: 'incremental' });
      await mart.change(put(1, 5, thing(10)) + put(2, 5, thing(20)) + put(3, 5, thing(30)));
      await mart.change(
        `${put(1, 4, thing(11))} ${put(2, 6, thing(21))} UPDATE t SET gone = true, ts = ts - INTERVAL 1 SECOND WHERE id = 3`,
      );
      expect(await mart.rows('id')).toEqual(table('1', '2', '3'));
      expect(await mart.rows('root_id, a', things)).toEqual(table('1 10', '2 21', '3 30'));
    });
  });
}
