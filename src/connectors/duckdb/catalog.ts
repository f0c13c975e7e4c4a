import { isLugeError } from '../../core/errors.ts';
import type { Engine } from '../../engine/engine.ts';
import { exactColumns } from '../../engine/exact-columns.ts';
import { identifier } from '../../engine/sql.ts';
import type { SourceTable, TableName } from '../source.ts';

interface Relation {
  readonly schema: string;
  readonly name: string;
  readonly kind: 'table' | 'view';
  readonly rows: string | null;
  readonly primaryKey: string[] | null;
  readonly isCollated: boolean;
}

const relations = `
  SELECT schema_name AS schema, table_name AS name, 'table' AS kind, estimated_size AS rows, constraint_column_names AS "primaryKey",
    contains(sql, ' COLLATE ') AS "isCollated"
  FROM duckdb_tables() LEFT JOIN (
    SELECT table_oid, constraint_column_names FROM duckdb_constraints() WHERE constraint_type = 'PRIMARY KEY'
  ) USING (table_oid)
  WHERE database_name = current_database()
  UNION ALL
  SELECT schema_name, view_name, 'view', NULL, NULL, false FROM duckdb_views()
  WHERE database_name = current_database() AND NOT internal
  ORDER BY 1, 2`;

/** DuckDB keeps no size for a table, only a count of its rows. */
const bytesPerValue = 8;

function tableName({ schema, name }: Pick<Relation, 'schema' | 'name'>): TableName {
  return { path: [schema, name], names: [...(schema === 'main' ? [name] : []), `${schema}.${name}`] };
}

export async function readTableNames(engine: Engine): Promise<TableName[]> {
  return (await engine.all<Relation>(relations)).map(tableName);
}

export async function readCatalog(engine: Engine, names?: readonly string[]): Promise<SourceTable[]> {
  const wanted = names && new Set(names.map((name) => name.toLowerCase()));
  const tables: SourceTable[] = [];
  for (const { schema, name, kind, rows, primaryKey, isCollated } of await engine.all<Relation>(relations)) {
    const table = { ...tableName({ schema, name }), kind, primaryKey: primaryKey ?? [] };
    if (wanted && !table.names.some((spelling) => wanted.has(spelling.toLowerCase()))) continue;
    try {
      const columns = await exactColumns(engine, `SELECT * FROM ${await fullName(engine, table)}`);
      tables.push({
        ...table,
        columns,
        bytes: rows ? Number(rows) * columns.length * bytesPerValue : undefined,
        looseText: isCollated ? columns.map((column) => column.name) : [],
      });
    } catch (error) {
      if (!isLugeError(error)) throw error;
      tables.push({ ...table, columns: [], problem: error.message });
    }
  }
  return tables;
}

/** Names the database too, as a file called `sales.duckdb` makes `sales.orders` ambiguous. */
export async function fullName(engine: Engine, { path }: Pick<SourceTable, 'path'>): Promise<string> {
  const database = await engine.text('SELECT current_database()');
  return [database ?? '', ...path].map(identifier).join('.');
}
