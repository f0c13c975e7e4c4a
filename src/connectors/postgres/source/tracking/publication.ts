// A share's publication: the tables whose writes its slot gives.
import { LugeError } from '../../../../core/errors.ts';
import { unlessState } from '../../postgres-error.ts';
import type { Session } from '../../session.ts';
import { relationsBeneath } from '../dependencies.ts';
import type { Relation } from '../relation.ts';
import { ask } from '../transaction.ts';
import { publicationName, startWaitMs } from './slot.ts';

/** A table that holds rows: the shared one, or one of its partitions. */
export interface Leaf {
  readonly oid: number;
  readonly sql: string;
  readonly isLogged: boolean;
  readonly isFull: boolean;
  /** The columns of its replica identity, which the log has of a row that is updated or deleted. */
  readonly identity: readonly string[];
  readonly generated: readonly string[];
}

export interface PublishedTable {
  readonly oid: number;
  readonly sql: string;
  readonly leaves: readonly Leaf[];
  /** Whether a new partition would have no replica identity. It inherits the primary key, and no other. */
  readonly harmsNewPartitions: boolean;
  readonly isOwned: boolean;
  readonly isListed: boolean;
  /** Changes with the publication, and with the table's place in it. Null unless all its writes are published. */
  readonly stamp: string | null;
}

const denied = '42501';
/** The second is what a race for a name gives. */
const madeMeanwhile = ['42710', '23505'];

/** A partition's writes go under its own name, as the same partition may be shared by itself too. */
const options = `publish = 'insert, update, delete'`;

const qualified = (table: string): string =>
  `format('%I.%I', (SELECT nspname FROM pg_namespace WHERE oid = ${table}.relnamespace), ${table}.relname)`;

/** A primary key that can be deferred is no replica identity. */
const leaves = `(
  SELECT coalesce(json_agg(json_build_object(
    'oid', l.oid::int8, 'sql', ${qualified('l')}, 'isLogged', l.relpersistence = 'p' AND l.relkind = 'r', 'isFull', l.relreplident = 'f',
    'identity', ARRAY(
      SELECT attname FROM pg_attribute WHERE attrelid = l.oid AND attnum > 0 AND NOT attisdropped AND (l.relreplident = 'f' OR EXISTS (
        SELECT FROM pg_index WHERE indrelid = l.oid AND indisvalid AND indimmediate AND attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1])
          AND CASE l.relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END))),
    'generated', ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = l.oid AND attgenerated <> '' AND NOT attisdropped)
  )), '[]')
  FROM pg_class l WHERE l.relkind <> 'p' AND l.oid = ANY (ARRAY(${relationsBeneath('c.oid')})) AND (l.oid = c.oid OR l.relispartition))`;

/** One table, whether or not the publication has it, or else all that it has. It takes no lock. */
export function publishedTables(session: Session, share: string, oid?: number): Promise<PublishedTable[]> {
  return ask<PublishedTable>(
    session,
    `SELECT c.oid, ${qualified('c')} AS sql, ${leaves} AS leaves, pg_has_role(c.relowner, 'USAGE') AS "isOwned",
       c.relkind = 'p' AND NOT EXISTS (
         SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary AND indimmediate) AS "harmsNewPartitions",
       r.oid IS NOT NULL AS "isListed",
       CASE WHEN pubinsert AND pubupdate AND pubdelete AND NOT pubviaroot
         AND to_jsonb(r) ->> 'prqual' IS NULL AND to_jsonb(r) ->> 'prattrs' IS NULL
       THEN p.oid || '/' || p.xmin || '/' || r.oid END AS stamp
     FROM pg_class c LEFT JOIN pg_publication p ON pubname = '${publicationName(share)}'
       LEFT JOIN pg_publication_rel r ON r.prpubid = p.oid AND r.prrelid = c.oid
     WHERE ${oid === undefined ? 'r.oid IS NOT NULL' : `c.oid = ${oid}`}`,
  );
}

export interface PublicationRights {
  readonly exists: boolean;
  /** Whether the user may make it, or owns it. */
  readonly mayAlter: boolean;
}

export async function publicationRights(session: Session, share: string): Promise<PublicationRights> {
  const [rights] = await ask<PublicationRights>(
    session,
    `SELECT p.oid IS NOT NULL AS exists,
       coalesce(pg_has_role(pubowner, 'USAGE'), has_database_privilege(current_database(), 'CREATE')) AS "mayAlter"
     FROM (SELECT) one LEFT JOIN pg_publication p ON pubname = '${publicationName(share)}'`,
  );
  return rights!;
}

/** The statement that has the table published. */
function publishing(share: string, sql: string, exists: boolean): string {
  return exists
    ? `ALTER PUBLICATION ${publicationName(share)} ADD TABLE ONLY ${sql}`
    : `CREATE PUBLICATION ${publicationName(share)} FOR TABLE ONLY ${sql} WITH (${options})`;
}

/** What keeps the table from being published as Luge needs it, if anything does. */
export function publishingProblem(
  share: string,
  table: PublishedTable,
  { exists, mayAlter }: PublicationRights,
): LugeError | undefined {
  const name = publicationName(share);
  if (table.stamp || (!table.isListed && table.isOwned && mayAlter)) return undefined;
  if (table.isListed) {
    return new LugeError(
      'config-invalid',
      `The publication ${name} leaves out some writes to ${table.sql}, or gives them under another table's name.`,
      `Run: ALTER PUBLICATION ${name} SET (${options}, publish_via_partition_root = false); and list the table with no row filter and no columns.`,
    );
  }
  const [who, create] = exists
    ? ['both', '']
    : ['the table and may CREATE in the database', `CREATE PUBLICATION ${name} WITH (${options}); `];
  return new LugeError(
    'access-denied',
    `The connection's user may not add ${table.sql} to the publication ${name}.`,
    `As a user who owns ${who}, run: ${create}${publishing(share, table.sql, true)};`,
  );
}

/** It may have been done meanwhile by another worker, or may have to be done again. */
export async function publish(
  session: Session,
  share: string,
  { sql }: Relation,
  exists: boolean,
): Promise<void> {
  // Its lock holds up no read or write, and a vacuum gives way to it after a while.
  await alter(session, publishing(share, sql, exists), startWaitMs).catch(unlessState(...madeMeanwhile));
}

/** Leaves the table in where the user may not take it out, or someone else is altering it. */
export async function unpublish(session: Session, share: string, { sql }: PublishedTable): Promise<void> {
  await alter(session, `ALTER PUBLICATION ${publicationName(share)} DROP TABLE ONLY ${sql}`).catch(
    unlessState(denied, '55P03', '42704', '42P01'),
  );
}

/** Leaves one that is someone else's, and gives a warning of that. */
export async function dropPublication(session: Session, share: string): Promise<string | undefined> {
  const drop = `DROP PUBLICATION IF EXISTS ${publicationName(share)}`;
  if (await alter(session, drop).catch(unlessState(denied))) return undefined;
  return `The publication of "${share}" is another role's, so it is left. A table in it that loses its key would refuse updates. Have its owner run: ${drop};`;
}

function alter(session: Session, statement: string, waitMs = 3000): Promise<unknown> {
  return session.query(
    `SET TRANSACTION READ WRITE; SET LOCAL lock_timeout = ${waitMs}; SET LOCAL statement_timeout = 0; ${statement}`,
  );
}
