import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { withJob } from '../../../src/engine/scratch.ts';
import { compactTable } from '../../../src/retention/compact.ts';
import { draws } from '../../support/draws.ts';
import { eventually } from '../../support/eventually.ts';
import { logicalWal, startPostgres } from '../../support/postgres.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';
import { sorted, testShare } from '../../support/test-share.ts';
import { expectTrueDeliveries } from './busy-shop/deliveries.ts';
import { histories, tableNames } from './busy-shop/histories.ts';
import { openShop } from './busy-shop/writers.ts';

let server, admin;
beforeAll(async () => {
  server = await startPostgres({ ...logicalWal, wal_writer_delay: '20ms' });
  admin = await server.createDatabase();
});
afterAll(() => server.stop());

/** As a workflow would. */
async function despitePassingErrors(work) {
  for (let tries = 1; ; tries++) {
    try {
      return await work();
    } catch (error) {
      if (tries === 7 || !['unavailable', 'locked'].includes(error.code)) throw error;
    }
  }
}

/** What an administrator may do to change tracking. Unlike the other upheavals, these wait for no writer. */
const meddling = {
  'drop the slot': () => 'SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots',
  unpublish: (table) =>
    `DO $$ BEGIN ALTER PUBLICATION luge_acme DROP TABLE ${table}; EXCEPTION WHEN undefined_object THEN END $$`,
};

/** Lives through a history, with two workers that have only the source and the store in common. */
async function live(database, method, format, { layouts, rounds }) {
  const shop = await openShop(database, layouts);
  const out = { type: 'local', path: temporaryFolder() };
  const tables = Object.fromEntries(tableNames.map((name) => [name, { method, key: layouts[name].key }]));
  const workers = [0, 1].map(() =>
    testShare({ source: { type: 'postgres', url: database.url }, out }, { tables, format: { type: format } }),
  );
  const syncs = [];
  /** The tables that have cause to catch up. */
  const upset = new Set();
  let requests = 0;

  async function perform({ table, kind, worker, delay }, report) {
    const share = workers[worker];
    await setTimeout(delay);
    if (kind === 'compact')
      return despitePassingErrors(() =>
        withJob({}, (job) => compactTable(share.connections, share.table(table), job)),
      );
    const state = shop.states[table].length - 1;
    const reason = { kind: 'requested', message: 'A test asked for it.' };
    const backfill = kind === 'backfill' ? { id: `request-${++requests}`, reason } : undefined;
    const outcome = await despitePassingErrors(async () => {
      const probe = kind === 'tick' ? await share.probe(table) : { changed: true };
      return probe.changed
        ? share.attempt(table, backfill, { report })
        : { kind: 'synced', notices: [], ...probe };
    });
    const notices = method === 'change-tracking' && upset.has(table) ? [] : outcome.notices;
    expect({ table, kind: outcome.kind, notices }).toEqual({ table, kind: 'synced', notices: [] });
    syncs.push({ table, state, entry: outcome.state.entry });
  }

  async function disturb({ table, kind, delay }) {
    await setTimeout(delay);
    for (const each of kind === 'drop the slot' ? tableNames : [table]) upset.add(each);
    if (kind in meddling) await eventually(() => database.query(meddling[kind](table)));
    else await shop.upset({ table, kind });
  }

  async function play({ shifts, work, upheaval }) {
    const [done, heldUp] = [new AbortController(), new AbortController()];
    const mustEnd = once(AbortSignal.any([done.signal, heldUp.signal]), 'abort');
    if (upheaval && !(upheaval.kind in meddling)) heldUp.abort();
    const report = ({ step }) => /waiting for pid|replication slot/.test(step) && heldUp.abort();
    const working = Promise.allSettled([
      ...work.map((each) => perform(each, report)),
      upheaval && disturb(upheaval),
    ]);
    const writing = shop.writers.map(async (writer, number) => {
      await writer.work(shifts[number], done.signal);
      // A transaction stays open for as long as nothing waits for it.
      await mustEnd;
      if (heldUp.signal.aborted) await writer.end();
    });
    const [results] = await Promise.all([working.finally(() => done.abort()), ...writing]);
    for (const result of results) if (result.status === 'rejected') throw result.reason;
    for (const { table, kind } of work) if (!upheaval && kind !== 'compact') upset.delete(table);
  }

  try {
    for (const round of rounds) await play(round);
    for (const writer of shop.writers) await writer.end();
    let increments = 0;
    for (const table of tableNames) {
      await perform({ table, kind: 'tick', worker: 0, delay: 0 }, () => {});
      increments += await expectTrueDeliveries(join(out.path, 'acme'), table, {
        method,
        key: layouts[table].key,
        states: shop.states[table],
        syncs: syncs.filter((sync) => sync.table === table),
      });
      const source = await database.query({
        text: `SELECT id::text, tag, v FROM ${table}`,
        rowMode: 'array',
      });
      expect(await workers[1].read(table)).toEqual(sorted(source));
    }
    return increments;
  } finally {
    await Promise.all(workers.map(({ connections }) => connections.close()));
  }
}

describe.each(['diff', 'change-tracking'])(
  '%s, while writers commit and two workers sync side by side,',
  (method) => {
    test.each([
      ['parquet', 1],
      ['csv', 2],
      ['json', 3],
    ])(
      'delivers in %s only states that the table was in, in order and once',
      async (format, seed) => {
        let increments = 0;
        const property = fc.asyncProperty(histories, async (history) => {
          const database = await server.createDatabase();
          try {
            increments += await live(database, method, format, history);
          } finally {
            await eventually(() =>
              admin.query(`DROP DATABASE ${new URL(database.url).pathname.slice(1)} (FORCE)`),
            );
          }
        });
        await fc.assert(property, draws(2, seed));
        expect(increments).toBeGreaterThan(0);
      },
      3_600_000,
    );
  },
);
