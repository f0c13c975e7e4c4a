// A worker that freezes while it fills a table keeps a lock that stands in the way of an index or a migration.
import { literal } from '../../../engine/sql.ts';

const fillerName = literal('luge first load');

/** For the start of a transaction that fills a table. */
export const markAsFilling = `SET LOCAL application_name = ${fillerName}`;

/** A query for the pid, schema and table of each such transaction of this user. */
export const fillsQuery = `SELECT pid, nspname, relname FROM pg_locks JOIN pg_stat_activity USING (pid)
  JOIN pg_class ON pg_class.oid = relation JOIN pg_namespace ON pg_namespace.oid = relnamespace
  WHERE datname = current_database() AND application_name = ${fillerName} AND usename = current_user`;
