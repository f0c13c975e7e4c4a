import { identifier } from '../../engine/sql.ts';
import type { Grant, GrantedPlace, KnownSettings, LeastGrants } from '../grants.ts';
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

export function schemaGrant(
  { user, database, schema }: ReturnType<typeof grantedNames>,
  onDatabase: string,
): Grant {
  const statements = [
    `GRANT ${onDatabase} ON DATABASE ${database} TO ${user};`,
    `CREATE SCHEMA IF NOT EXISTS ${schema};`,
    `GRANT USAGE, CREATE ON SCHEMA ${schema} TO ${user};`,
  ];
  return { step: 'Make a user for Luge, and run this in the database.', text: statements.join('\n') };
}

export const grants: LeastGrants = (settings, place) => [
  schemaGrant(grantedNames(settings, place), 'CONNECT, TEMP'),
];
