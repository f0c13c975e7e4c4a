import { expect } from '@jest/globals';
import { createHmac } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { identifier } from '../../../src/engine/sql.ts';
import { inLake, kinds, valueOf } from './column-kinds.ts';
import { pickFrom } from './steps.ts';

/** By the name of each key: its columns, as SQL over a number `k` that no other row has. */
export const keys = {
  integer: { id: 'k::BIGINT - 3' },
  text: { id: `if(k = 1, NULL, ['', 'é', '😀', repeat('z', 70)][k % 4 + 1] || k)` },
  composite: {
    'the day': `if(k % 7 = 0, NULL, DATE '1969-12-30' + (k % 7)::INT)`,
    id: '(k // 7 - 3) * 0.01',
  },
  moment: { id: `TIMESTAMPTZ '1969-12-31 23:59:59.99999' + to_microseconds(k)` },
  float: { id: `CASE k WHEN 0 THEN 'nan'::DOUBLE WHEN 1 THEN '-inf'::DOUBLE ELSE k / 10 END` },
};

const names = ['a b', 'é😀', `it's "x"`, 'x,;{}()=', 'Select', 'filename', '1', 'a`b', 'value'];
const emails = ['a@globex', 'b@initech'];

/** A DuckDB table, and each version of its lake beside what the source held then. Each row has its own number `n`. */
export class ChangingTable {
  /** The kind of each column that steps may alter. */
  readonly columns = new Map();
  /** The columns that have had a time which the formats cannot hold. */
  readonly asText = new Set();
  /** The source's rows at each version that must be readable. */
  private readonly files = new Map();
  private rows = 0;
  private latest = -1;
  private named = 0;
  private checks = 0;

  constructor(
    private readonly readers,
    private readonly source,
    readonly lake,
    private readonly plan,
  ) {}

  async create() {
    for (const kind of this.plan.kinds) this.columns.set(this.freeName(), kind);
    await this.deliver(`CREATE TABLE t AS ${this.newRows(8)}`);
  }

  freeName() {
    return names[this.named++] ?? `c${this.named}`;
  }

  forget(name) {
    this.columns.delete(name);
    this.asText.delete(name);
  }

  expire() {
    for (const version of this.files.keys()) if (version < this.latest) this.files.delete(version);
  }

  add(name, kind) {
    this.columns.set(name, kind);
    return `ALTER TABLE t ADD ${identifier(name)} ${kinds[kind].type}`;
  }

  insert(count, given?) {
    return `INSERT INTO t BY NAME ${this.newRows(count, given)}`;
  }

  update(values, where) {
    return `UPDATE t SET ${values}, seen = ${++this.rows} WHERE NOT gone AND ${where}`;
  }

  /** A cursor shows only a delete that is marked. */
  remove(where) {
    return this.plan.table.deleteFlag ? this.update('gone = true', where) : `DELETE FROM t WHERE ${where}`;
  }

  changeKeys(where) {
    const first = this.rows;
    this.rows += 10_000;
    const key = selectList({ n: 'k', seen: this.rows, ...keys[this.plan.key] });
    return `CREATE TEMP TABLE moved AS SELECT *, ${first} + row_number() OVER (ORDER BY n) AS k FROM t WHERE NOT gone AND ${where};
      ${this.remove('n IN (SELECT n FROM moved)')}; INSERT INTO t SELECT * EXCLUDE (k) REPLACE (${key}) FROM moved; DROP TABLE moved`;
  }

  async deliver(change) {
    await this.lake.deliver(change);
    await this.check();
  }

  /** Reads the latest version and an earlier one. */
  async check() {
    const { readers, lake, files } = this;
    const seed = this.plan.seed + this.checks++;
    const [inDelta, inIceberg] = await readers.versions(lake.table);
    const earlier = pickFrom([...files.keys()], seed * 7919);
    const file = await lake.copyOf(await this.expected());
    while (this.latest < inDelta.at(-1)) files.set(++this.latest, file);
    expect({ inDelta, inIceberg }).toEqual({ inDelta: [...files.keys()], inIceberg: [...files.keys()] });

    expect((await readers.compare(lake.table, file, { seed, filters: 4 })).faults).toEqual([]);
    if (earlier === undefined) return;
    const { faults } = await readers.compare(lake.table, files.get(earlier), {
      version: earlier,
      seed,
      filters: 1,
    });
    expect({ earlier, faults }).toEqual({ earlier, faults: [] });
  }

  private newRows(count, given = {}) {
    const drawn = [...this.columns].map(([name, kind], index) => [
      name,
      given[name] ? `(${given[name]})::${kinds[kind].type}` : valueOf(kind, `hash(k, ${index})`),
    ]);
    const first = this.rows + 1;
    this.rows += count;
    return `SELECT ${selectList({
      n: 'k',
      seen: 'k',
      gone: 'false',
      tenant: `if(k % 4 = 2, 'initech', 'globex')`,
      email: `['${emails.join(`', '`)}', NULL][k % 3 + 1]`,
      ...keys[this.plan.key],
      ...Object.fromEntries(drawn),
    })} FROM (SELECT range - 1 AS k FROM range(${first}, ${first + count}))`;
  }

  /** A query for what the recipient must find. */
  private async expected() {
    const { isRestricted } = this.plan;
    const rows = `FROM t WHERE NOT gone ${isRestricted ? `AND tenant = 'globex'` : ''}`;
    const values = { email: isRestricted ? this.masked() : 'email' };
    for (const [name, kind] of this.columns) {
      const column = identifier(name);
      const isOdd = `regexp_matches(${column}::TEXT, 'infinity|BC|\\d{5}-')`;
      if (kinds[kind].odd && (await this.source.query(`SELECT 1 ${rows} AND ${isOdd}`)).length > 0)
        this.asText.add(name);
      values[name] = this.asText.has(name) ? `${column}::${kinds[kind].asText}` : inLake(column, kind);
    }
    return `SELECT * REPLACE (${selectList(values)}) ${rows}`;
  }

  private masked() {
    const secret = readFileSync(join(this.lake.acme.directory, '.luge', 'mask-secret'), 'utf8').trim();
    const hmac = (key, text) => createHmac('sha256', key).update(text).digest();
    const key = hmac(secret, 'mask/acme/globex');
    return `CASE email ${emails.map((email) => `WHEN '${email}' THEN '${hmac(key, email).toString('hex')}'`).join(' ')} END`;
  }
}

export function selectList(values) {
  return Object.entries(values)
    .map(([name, value]) => `${value} AS ${identifier(name)}`)
    .join(', ');
}
