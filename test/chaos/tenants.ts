// A third share, whose orders keep moving among tenants while those are added and removed.
import { expect } from '@jest/globals';
import { setTimeout } from 'node:timers/promises';
import { eventually } from '../support/eventually.ts';
import { dice } from './options.ts';
import { marker } from './shop.ts';

const tables = {
  deals: { method: 'diff', key: 'id' },
  lines: {
    method: 'update-append',
    key: 'id',
    cursor: 'at',
    lookback: '1s',
    tenantVia: { deal_id: 'deals.id' },
  },
  remarks: { method: 'full', tenantVia: { line_id: 'lines.id' } },
};

export const tenantSettings = {
  source: 'shop',
  store: 'out',
  schedule: 'manual',
  tenantColumn: 'tenant',
  tables,
};

const [tenants, deals] = [4, 8];

/** Each line and each remark is on the deal of its own id. */
export const createTenantTables = (query) =>
  query(`CREATE TABLE deals (id INT PRIMARY KEY, tenant INT, note TEXT, at TIMESTAMP DEFAULT now());
    CREATE TABLE lines (id INT PRIMARY KEY, deal_id INT, note TEXT, at TIMESTAMP DEFAULT now());
    CREATE TABLE remarks (id INT PRIMARY KEY, line_id INT, note TEXT, at TIMESTAMP DEFAULT now());
    INSERT INTO deals SELECT n, n % ${tenants}, '${marker} ' || n || ' 0' FROM generate_series(0, ${deals - 1}) n;
    INSERT INTO lines SELECT id, id, note FROM deals; INSERT INTO remarks SELECT id, id, note FROM deals`);

/** The source changes during syncs too. Whenever Luge says that all are up to date, each must have just its own rows. */
export async function churnTenantsUntil(
  { client, tenantSource: source, mart, reader, workers },
  signal: AbortSignal,
) {
  const { below, pick } = dice('tenants');
  const share = client.share('tenants');
  /** Each deal's owners so far. A note says its deal, and which of them had that when it was written. */
  const owners = Array.from({ length: deals }, (_, id) => [id % tenants]);
  const [all, present] = [[], new Set<any>()];
  const counts = { added: 0, removed: 0, right: 0 };
  let writes = 0;
  // Temporal may be down for a while.
  const ask = (request) => eventually(request, 300_000);

  async function write() {
    const id = below(deals);
    if (below(2) === 0) owners[id].push(below(tenants));
    const note = `'${marker} ${id} ${owners[id].length - 1} ${++writes}'`;
    await source.query(`UPDATE deals SET tenant = ${owners[id].at(-1)} WHERE id = ${id};
      UPDATE ${pick(Object.keys(tables))} SET note = ${note}, at = now() WHERE id = ${id}`);
  }

  /** These commands meet faults too, and are safe to repeat. */
  const command = (...args) => ask(() => pick(workers).luge.luge('destination', ...args));
  async function add() {
    const recipient = { name: `tenant${all.length}`, tenant: below(tenants), isFolder: all.length % 2 === 0 };
    const { name, tenant, isFolder } = recipient;
    const place = isFolder
      ? ['--connection', 'globex', '--prefix', name]
      : ['--connection', 'mart', '--schema', name];
    await command('add', 'tenants', name, '--tenant', `${tenant}`, ...place);
    all.push(recipient);
    present.add(recipient);
    counts.added++;
  }
  async function remove() {
    const recipient = pick([...present]);
    await command('remove', 'tenants', recipient.name);
    present.delete(recipient);
    counts.removed++;
  }

  /** What it has now, and all that it has ever had. */
  async function notesOf({ name, isFolder }, table) {
    if (!isFolder) {
      const [{ exists }] = await mart.query(
        `SELECT to_regclass('${name}.${table}_history') IS NOT NULL AS exists`,
      );
      const rows = exists ? await mart.query(`SELECT note, _is_current FROM ${name}.${table}_history`) : [];
      return { now: rows.filter((row) => row._is_current), ever: rows };
    }
    const found = { now: [], ever: [] };
    for await (const { added, state } of reader.states('globex', table, name))
      Object.assign(found, { now: state, ever: [...found.ever, ...added] });
    return found;
  }

  async function syncAndCheck() {
    const { tables: synced, recipients } = await ask(() => share.sync());
    if (synced.some(({ health }) => !health.upToDate) || !recipients.health.upToDate) return false;
    expect(recipients.count).toBe(present.size);
    for (const recipient of present) {
      for (const table of Object.keys(tables)) {
        const theirs = await source.query(
          `SELECT t.note FROM ${table} t JOIN deals USING (id) WHERE deals.tenant = ${recipient.tenant}`,
        );
        const notes = (rows) => rows.map(({ note }) => note).sort();
        expect([recipient.name, table, notes((await notesOf(recipient, table)).now)]).toEqual([
          recipient.name,
          table,
          notes(theirs.rows),
        ]);
      }
      counts.right++;
    }
    return true;
  }

  for (let round = 0; !signal.aborted || counts.removed === 0; round++) {
    await ask(() => share.sync({}, { wait: false }));
    const writing = async () => {
      for (let turn = 0; turn < 5; turn++) await Promise.all([write(), setTimeout(300)]);
    };
    await Promise.all([writing(), present.size < 3 ? add() : round % 2 === 0 && remove()]);
    await syncAndCheck();
  }
  for (let tries = 1; !(await syncAndCheck()); tries++) expect(tries).toBeLessThan(20);

  for (const recipient of all) {
    const notes = (await Promise.all(Object.keys(tables).map((table) => notesOf(recipient, table)))).flatMap(
      ({ ever }) => ever,
    );
    const wasNeverTheirs = ({ note }) => {
      const [, id, owner] = note.split(' ').map(Number);
      return !owners[id].slice(owner).includes(recipient.tenant);
    };
    expect([recipient.name, notes.filter(wasNeverTheirs)]).toEqual([recipient.name, []]);
  }
  return counts;
}
