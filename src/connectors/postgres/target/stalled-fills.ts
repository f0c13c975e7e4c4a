// A worker that freezes while it fills a table keeps a lock that stands in the way of an index or a migration.
import { literal } from '../../../engine/sql.ts';

const fillerName = literal('luge first load');

/** For the start of a transaction that fills a table. */
export const markAsFilling = `SET LOCAL application_name = ${fillerName}`;

/** For when one has committed, so that no other can. Those that are recent will soon find that out. */
export function endStalledFills(table: string): string {
  return `SELECT pg_terminate_backend(pid) FROM (
      SELECT DISTINCT pid FROM pg_locks JOIN pg_stat_activity USING (pid)
      WHERE relation = ${literal(table)}::regclass AND datname = current_database() AND pid <> pg_backend_pid()
        AND application_name = ${fillerName} AND usename = current_user AND xact_start < now() - INTERVAL '5 seconds'
    ) AS stalled`;
}
