import { mapConcurrently } from '../../../core/concurrency.ts';
import type { RowCount, SourceTable, TableName } from '../../source.ts';
import type { Row, Session } from '../session.ts';
import { isCollated, showColumns, shownType, showObjects, showSchemas, type SchemaPath } from '../show.ts';
import { qualified, storedName } from '../sql.ts';
import { changesByCommit } from './table-state.ts';
import { mappingOfType } from './unload-mappings.ts';

/** The tables and views of the connection's database. */
export function readCatalog(session: Session, names?: readonly string[]): Promise<SourceTable[]> {
  return inEachSchema(session, async (schema, prefixes) => {
    const wanted = names && namesWithin(names, prefixes);
    return wanted?.length === 0 ? [] : readSchema(session, schema, prefixes, wanted);
  });
}

export function readTableNames(session: Session): Promise<TableName[]> {
  return inEachSchema(session, async (schema, prefixes) => {
    const rows = await Promise.all([
      showObjects(session, 'TABLES', schema),
      showObjects(session, 'VIEWS', schema),
    ]);
    return rows.flat().map(({ name = '' }) => tableName(schema, prefixes, name));
  });
}

function tableName(schema: SchemaPath, prefixes: readonly string[], name: string): TableName {
  return { path: [...schema, name], names: prefixes.map((prefix) => prefix + name) };
}

/** `read` is also given the ways to write the schema before a name. */
async function inEachSchema<T>(
  session: Session,
  read: (schema: SchemaPath, prefixes: readonly string[]) => Promise<T[]>,
): Promise<T[]> {
  const { settings } = session.account;
  const database = storedName(settings.database);
  const schemas = await showSchemas(session, database);
  const tables = await mapConcurrently(schemas, 4, async ({ name: schema = '' }) => {
    const isDefault = schema === storedName(settings.schema);
    const prefixes = [...(isDefault ? [''] : []), `${schema}.`, `${database}.${schema}.`];
    return schema === 'INFORMATION_SCHEMA' ? [] : read([database, schema], prefixes);
  });
  return tables.flat();
}

/** What each name could be called inside a schema, given the ways to write that schema before it. */
function namesWithin(names: readonly string[], prefixes: readonly string[]): string[] {
  const inside = prefixes.flatMap((prefix) =>
    names
      .filter((name) => name.toLowerCase().startsWith(prefix.toLowerCase()))
      .map((name) => name.slice(prefix.length)),
  );
  return [...new Set(inside)];
}

async function readSchema(
  session: Session,
  schema: SchemaPath,
  prefixes: readonly string[],
  wanted?: readonly string[],
): Promise<SourceTable[]> {
  const [tables, views] = await Promise.all([
    showObjects(session, 'TABLES', schema, wanted),
    showObjects(session, 'VIEWS', schema, wanted),
  ]);
  const folded = wanted && new Set(wanted.map((name) => name.toLowerCase()));
  const objects = [
    ...tables.map((row) => ({ name: row.name ?? '', kind: 'table' as const, bytes: row.bytes, row })),
    ...views.map((row) => ({ name: row.name ?? '', kind: 'view' as const, bytes: undefined, row })),
  ].filter(({ name }) => folded?.has(name.toLowerCase()) ?? true);
  if (objects.length === 0) return [];

  const [columns, keys] = await Promise.all([
    showColumns(session, schema, objects),
    session.rows(`SHOW PRIMARY KEYS IN SCHEMA ${qualified(schema)}`),
  ]);
  keys.sort((a, b) => Number(a.key_sequence) - Number(b.key_sequence));
  return objects.map(({ name, kind, bytes, row }, index) => ({
    ...tableName(schema, prefixes, name),
    kind,
    columns: columns[index]!.map((column) => {
      const sourceType = shownType(column);
      return { name: column.column_name!, type: mappingOfType(sourceType).type, sourceType };
    }),
    primaryKey: keys.filter((key) => key.table_name === name).map((key) => key.column_name!),
    bytes: bytes === undefined ? undefined : Number(bytes),
    problem: columns[index]?.length ? undefined : 'Snowflake shows no columns for it.',
    identity: { table: row.created_on ?? '' },
    metered: { count: countOf(row) },
    looseText: columns[index]!.filter(isCollated).map((column) => column.column_name!),
  }));
}

/** Only Snowflake's own tables have a count that is exact and current. */
function countOf(row: Row): RowCount | undefined {
  return row.rows !== undefined && changesByCommit(row)
    ? { rows: Number(row.rows), isWhole: true }
    : undefined;
}
