import { identifier } from '../../engine/sql.ts';
import type { GrantedPlace, KnownSettings, LeastGrants } from '../grants.ts';
import { postgresLocation } from './address.ts';
import { parseUrl } from './connection/url.ts';

/** As SQL, for any server that speaks Postgres's protocol. */
export function grantedNames(
  { url = '' }: KnownSettings,
  place: GrantedPlace,
): Record<'user' | 'database' | 'schema', string> {
  const { user, dbname } = parseUrl(url) ?? {};
  return {
    user: user ? identifier(user) : '<user>',
    database: dbname ? identifier(dbname) : '<database>',
    schema: identifier(place.schema ?? (dbname && postgresLocation({ url }).inside) ?? 'public'),
  };
}

export const grants: LeastGrants = (settings, place) => {
  const { user, database, schema } = grantedNames(settings, place);
  const statements = [
    `GRANT CONNECT, TEMP ON DATABASE ${database} TO ${user};`,
    `CREATE SCHEMA IF NOT EXISTS ${schema};`,
    `GRANT USAGE, CREATE ON SCHEMA ${schema} TO ${user};`,
  ];
  return [{ step: 'Make a user for Luge, and run this in the database.', text: statements.join('\n') }];
};
