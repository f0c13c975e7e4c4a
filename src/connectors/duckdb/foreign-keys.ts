import type { Engine } from '../../engine/engine.ts';
import type { ForeignKey } from '../foreign-key.ts';

/** DuckDB keeps a key within one schema, and gives the parent's name in the letter case that the key was written in. */
export function readForeignKeys(engine: Engine): Promise<ForeignKey[]> {
  return engine.all<ForeignKey>(`
    SELECT [k.schema_name, k.table_name] AS "table", [p.schema_name, p.table_name] AS parent,
      constraint_column_names AS columns, referenced_column_names AS referenced,
      NOT EXISTS (
        FROM duckdb_columns() c WHERE c.database_oid = k.database_oid AND c.table_oid = k.table_oid AND is_nullable
          AND list_contains(list_transform(constraint_column_names, lambda name: lower(name)), lower(column_name))
      ) AS "isRequired"
    FROM duckdb_constraints() k JOIN duckdb_tables() p
      ON p.database_oid = k.database_oid AND p.schema_name = k.schema_name AND lower(p.table_name) = lower(referenced_table)
    WHERE constraint_type = 'FOREIGN KEY' AND k.database_name = current_database()
    ORDER BY k.table_oid, constraint_index`);
}
