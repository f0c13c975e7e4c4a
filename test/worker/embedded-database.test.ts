import { expect, test } from '@jest/globals';
import { join } from 'node:path';
import { duckdbFile } from '../support/duckdb.ts';
import { project } from '../support/project.ts';
import { execFileSync } from 'node:child_process';

const ask = `import sqlite3, sys
print(sqlite3.connect(sys.argv[1]).execute(sys.argv[2]).fetchone()[0])`;

test('a server that lives for one command at a time deletes its finished tasks, and leaves no stray history', async () => {
  const source = duckdbFile();
  await source.query('CREATE TABLE t AS SELECT 0 AS id');
  const luge = project({
    connections: { shop: source.connection, out: { type: 'local', path: 'out' } },
    shares: { acme: { source: 'shop', store: 'out', tables: { t: {} } } },
  });
  const number = (sql: string) =>
    Number(execFileSync('python3', ['-c', ask, join(luge.directory, '.luge/temporal.db'), sql]));
  async function tick() {
    await source.query('INSERT INTO t SELECT max(id) + 1 FROM t');
    await luge.luge('sync');
  }

  await tick();
  const queues = ['transfer_tasks', 'visibility_tasks'];
  const last = queues.map((queue) => number(`SELECT coalesce(max(task_id), 0) FROM ${queue}`));
  for (let more = 0; more < 3; more++) await tick();
  const left = queues.map((queue, at) =>
    number(`SELECT count(*) FROM ${queue} WHERE task_id <= ${last[at]}`),
  );
  expect(left).toEqual([0, 0]);
  expect(number('SELECT count(*) FROM history_tree')).toBe(number('SELECT count(*) FROM executions'));
}, 400_000);
