import { afterAll, beforeAll, test } from '@jest/globals';
import { manyRuns } from '../../support/draws.ts';
import { readingRole } from '../../support/postgres-roles.ts';
import { startPostgres } from '../../support/postgres.ts';
import { describeSource } from './conformance.ts';
import { expectEachColumnToCount } from './diff-scenarios.ts';
import { everyPostgresType } from './every-type/postgres.ts';

let server;

beforeAll(async () => (server = await startPostgres()));
afterAll(() => server.stop());

describeSource('Postgres', {
  async create() {
    const database = await server.createDatabase();
    const { url } = await readingRole(database, ['t', 'events', 'states']);
    return { connection: { type: 'postgres', url }, query: database.query };
  },
  infiniteTimes: true,
  partitions: true,
  runs: manyRuns,
});

test('diff sees a change in a column of any Postgres type', async () =>
  expectEachColumnToCount(await everyPostgresType(await server.createDatabase()), 'int'));
