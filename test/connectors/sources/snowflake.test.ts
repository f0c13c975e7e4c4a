import { sourceDialect, useSnowflake } from '../snowflake/account.ts';
import { roleWith, sourceGrants } from '../snowflake/printed-grants.ts';
import { describeSource } from './conformance.ts';

const snowflake = useSnowflake();

/** Under the manual's grants, with its SELECT on each table and view that a scenario makes. */
async function create() {
  const database = await snowflake.createDatabase();
  const grants = sourceGrants().flatMap((grant) =>
    ['TABLES', 'VIEWS'].map((kind) =>
      grant.replace(/TABLE \S+/, `FUTURE ${kind} IN SCHEMA shop.sales`).replace('.sales', '.public'),
    ),
  );
  return { ...database, connection: { ...database.connection, role: await roleWith(database, grants) } };
}

describeSource('Snowflake', {
  ...sourceDialect,
  create,
  requests: () => snowflake.account.queries.map(({ sql }) => sql),
  tracking: 'ALTER TABLE t SET CHANGE_TRACKING = TRUE',
  runs: 2,
});
