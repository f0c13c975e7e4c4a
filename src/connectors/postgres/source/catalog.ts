import pg from 'pg';
import { identifier } from '../../../engine/sql.ts';
import type { TableName } from '../../source.ts';
import { loadsTableName } from '../../target.ts';
import { hasBareName } from '../search-path.ts';
import type { Session } from '../session.ts';
import { mappingOf, type DeclaredType } from './column-types.ts';
import { readCustomTypes, type CustomTypes } from './custom-types.ts';
import { relationsBeneath } from './dependencies.ts';
import type { PostgresTable } from './relation.ts';
import { serverStart } from './server-start.ts';
import { ask } from './transaction.ts';

const kinds = { r: 'table', p: 'table', v: 'view', m: 'materialized view', f: 'foreign table' } as const;

interface MemberRelation {
  readonly oid: number;
  readonly kind: keyof typeof kinds;
  /** Its rows get another when they are truncated or rewritten. */
  readonly file: number;
  /** As last estimated. */
  readonly bytes: string;
}

interface Descendant extends MemberRelation {
  /** The version of its tie to its parent, which is new each time that it is attached. */
  readonly attached: string;
}

interface RelationName {
  readonly schema: string;
  readonly name: string;
  readonly visible: boolean;
}

interface RelationRow extends MemberRelation, RelationName {
  readonly readable: boolean;
  readonly wholeGrant: boolean;
  readonly hasChildren: boolean;
  readonly policies: string | null;
  readonly database: number;
  readonly serverStart: string;
  /** For a view: the definitions and files of all that it reads. */
  readonly beneath: string | null;
  readonly attributes: readonly AttributeRow[] | null;
  readonly uniqueIndexes: readonly { readonly primary: boolean; readonly columns: number[] }[] | null;
}

interface AttributeRow extends DeclaredType {
  readonly number: number;
  readonly name: string;
  readonly sourceType: string;
  readonly granted: boolean;
  readonly notNull: boolean;
  readonly hasLooseCollation: boolean;
  readonly version: string;
}

const readable = `has_schema_privilege(c.relnamespace, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')`;

const offered = `NOT c.relispartition AND ${readable}`;

const memberColumns = `c.oid, c.relkind AS kind, c.relfilenode AS file, current_setting('block_size')::int8
  * (greatest(c.relpages, 0) + coalesce((SELECT relpages FROM pg_class WHERE oid = c.reltoastrelid), 0)) AS bytes`;

const policiesWhere = (condition: string): string => `(
  SELECT md5(string_agg(concat(t.oid, row_security_active(t.oid), t.relforcerowsecurity, p), '' ORDER BY t.oid, p.oid))
  FROM pg_class t LEFT JOIN pg_policy p ON p.polrelid = t.oid WHERE t.relrowsecurity AND ${condition})`;

/** Through its functions, a view may read any table. */
const policies = `CASE WHEN c.relkind = 'v' THEN ${policiesWhere('true')}
  WHEN row_security_active(c.oid) THEN ${policiesWhere('t.oid = c.oid')} END`;

const beneath = `CASE WHEN c.relkind = 'v' THEN (
  SELECT string_agg(concat_ws(':', b.oid, b.relfilenode, r.xmin), ',' ORDER BY b.oid, r.oid)
  FROM pg_class b LEFT JOIN pg_rewrite r ON r.ev_class = b.oid WHERE b.oid IN (${relationsBeneath('c.oid')})) END`;

/** The tables that these names could mean. Without names, those that the user may read, partitions aside. */
export function readCatalog(session: Session, names?: readonly string[]): Promise<PostgresTable[]> {
  if (!names) return describe(session, offered);
  // Any dot may be the one after the schema. The server is relied on to fold ASCII only.
  const endings = names.flatMap((name) => name.split('.').map((_, dot, parts) => parts.slice(dot).join('.')));
  const folded = endings
    .filter((name) => !name.includes('\0'))
    .map((name) => pg.escapeLiteral(name.toLowerCase()));
  return describe(
    session,
    `lower(c.relname::text COLLATE "C") = ANY (ARRAY[${folded.join(', ')}]::text[])
      OR octet_length(convert_to(c.relname, 'UTF8')) > length(c.relname)`,
  );
}

/** Luge's record of its loads marks a schema as a target's, whether or not this user may read it. */
export async function readTableNames(session: Session): Promise<TableName[]> {
  const relations = relationsWhere(`${offered} OR c.relname = ${pg.escapeLiteral(loadsTableName)}`);
  const query = `SELECT n.nspname AS schema, c.relname AS name, ${hasBareName} AS visible ${relations}`;
  return (await ask<RelationName>(session, query)).map(tableName);
}

function tableName({ schema, name, visible }: RelationName): TableName {
  return { path: [schema, name], names: [...(visible ? [name] : []), `${schema}.${name}`] };
}

/** The table that a quoted name stands for now, if the session's snapshot has it. */
export async function readTable(session: Session, sql: string): Promise<PostgresTable | undefined> {
  const [table] = await describe(session, `c.oid = ${pg.escapeLiteral(sql)}::regclass`);
  return table;
}

async function describe(session: Session, condition: string): Promise<PostgresTable[]> {
  const rows = await ask<RelationRow>(session, relationsQuery(condition));
  const types = await readCustomTypes(
    session,
    rows.flatMap(({ attributes }) => attributes?.map(({ oid }) => oid) ?? []),
  );
  const parents = rows.filter(({ hasChildren }) => hasChildren).map(({ oid }) => oid);
  const descendants = new Map(parents.map((oid) => [oid, [] as Descendant[]]));
  if (parents.length > 0) {
    const found = await ask<Descendant & { root: number }>(session, descendantsQuery(parents));
    for (const member of found) descendants.get(member.root)?.push(member);
  }
  return rows.map((row) => toTable(row, descendants.get(row.oid) ?? [], types));
}

function toTable(row: RelationRow, descendants: readonly Descendant[], types: CustomTypes): PostgresTable {
  const { oid, schema, name } = row;
  const members = [row, ...descendants];
  const isShown = ({ granted }: AttributeRow): boolean => granted || !row.readable;
  const attributes = (row.attributes ?? []).filter(isShown).map((attribute) => ({
    ...attribute,
    ...mappingOf(attribute, types),
    valueType: types.baseTypeOf(attribute.oid) ?? attribute.sourceType,
  }));
  const indexes = (row.uniqueIndexes ?? []).flatMap(({ primary, columns: numbers }) => {
    const columns = numbers.flatMap((wanted) => attributes.find(({ number }) => number === wanted) ?? []);
    return columns.length === numbers.length ? [{ primary, columns }] : [];
  });
  const local = members.every(({ kind }) => kind !== 'v' && kind !== 'f');
  // The index of a partitioned table covers its partitions, but that of a parent does not cover its children.
  const indexesCoverAll = row.kind === 'p' || descendants.length === 0;
  const version = attributes.map((each) => `${each.version}:${types.versionOf(each.oid)}`).join();
  const files = descendants.map((member) => `${member.oid}:${member.file}`);
  const isLoose = ({ hasLooseCollation, valueType }: (typeof attributes)[number]): boolean =>
    hasLooseCollation || /\b(citext|bpchar)$/.test(valueType);
  return {
    ...tableName(row),
    kind: row.kind === 'v' ? 'view' : 'table',
    columns: attributes.map(({ name, type, sourceType, oid }) => {
      const baseType = types.baseTypeOf(oid);
      return { name, type, sourceType, ...(baseType && { baseType }) };
    }),
    columnIds: { table: String(oid), numbers: attributes.map(({ number }) => number) },
    ungranted: (row.attributes ?? [])
      .filter((each) => !isShown(each))
      .map(({ name, number }) => ({ name, number })),
    primaryKey: indexes.find(({ primary }) => primary)?.columns.map(({ name }) => name) ?? [],
    bytes: members.reduce((sum, { bytes }) => sum + Number(bytes), 0) || undefined,
    identity: {
      table: [row.database, oid, row.file].join(),
      server: row.serverStart,
      parts: row.beneath?.split(',') ?? files,
      definition: [version, row.policies].join(' '),
    },
    looseText: attributes.filter(isLoose).map(({ name }) => name),
    relation: {
      oid,
      server: row.serverStart,
      file: [row.database, oid, row.file].join(),
      partitions: [...files, ...descendants.map(({ attached }) => attached)].join(),
      schema,
      sql: `${identifier(schema)}.${identifier(name)}`,
      kind: kinds[row.kind],
      readable: row.readable,
      members: members.map((member) => member.oid),
      wholeGrant: row.wholeGrant,
      local,
      stored: local && row.wholeGrant,
      attributes: new Map(attributes.map((attribute) => [attribute.name, attribute])),
      uniqueKeys: indexes
        .filter(({ columns }) => indexesCoverAll && columns.every(({ notNull }) => notNull))
        .map(({ columns }) => columns.map(({ name }) => name)),
      version,
      policies: row.policies ?? undefined,
    },
  };
}

/** Reads the system catalogs alone, so that no lock on a table can hold it up. */
function relationsQuery(condition: string): string {
  return `
    SELECT ${memberColumns}, n.nspname AS schema, c.relname AS name, ${hasBareName} AS visible,
      ${readable} AS readable, has_table_privilege(c.oid, 'SELECT') AS "wholeGrant",
      c.relhassubclass AS "hasChildren", ${policies} AS policies, ${beneath} AS beneath,
      (SELECT oid FROM pg_database WHERE datname = current_database()) AS database, (SELECT ${serverStart}) AS "serverStart",
      (SELECT json_agg(json_build_object(
          'number', attnum, 'name', attname, 'sourceType', format_type(atttypid, atttypmod), 'version', a.xmin,
          'oid', atttypid::int8, 'modifier', atttypmod, 'dimensions', attndims,
          'granted', has_column_privilege(c.oid, attnum, 'SELECT'),
          'hasLooseCollation', attcollation = ANY (ARRAY(SELECT oid FROM pg_collation WHERE NOT collisdeterministic)),
          'notNull', attnotnull AND NOT EXISTS (
            SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'n' AND NOT convalidated)
        ) ORDER BY attnum)
        FROM pg_attribute a WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) AS attributes,
      (SELECT json_agg(json_build_object('primary', indisprimary, 'columns', (indkey::int2[])[0:indnkeyatts - 1]))
        FROM pg_index
        WHERE indrelid = c.oid AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
      ) AS "uniqueIndexes"
    ${relationsWhere(condition)}`;
}

function relationsWhere(condition: string): string {
  return `FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN (${Object.keys(kinds).map(pg.escapeLiteral).join(', ')})
      AND NOT starts_with(n.nspname, 'pg_') AND n.nspname <> 'information_schema' AND (${condition})
    ORDER BY n.nspname, c.relname`;
}

function descendantsQuery(parents: readonly number[]): string {
  return `
    WITH RECURSIVE tree (root, oid) AS (
      SELECT inhparent, inhrelid FROM pg_inherits WHERE inhparent = ANY ('{${parents.join(',')}}')
      UNION SELECT root, inhrelid FROM tree JOIN pg_inherits ON inhparent = tree.oid
    )
    SELECT root, ${memberColumns}, ARRAY(SELECT xmin FROM pg_inherits WHERE inhrelid = c.oid ORDER BY inhseqno)::text AS attached
    FROM tree JOIN pg_class c USING (oid) ORDER BY c.oid`;
}
