import { mapConcurrently } from '../../../core/concurrency.ts';
import type { ForeignKey } from '../../foreign-key.ts';
import type { SourceTable } from '../../source.ts';
import type { Row, Session } from '../session.ts';
import { showColumns, type SchemaPath } from '../show.ts';
import { qualified } from '../sql.ts';

export async function readForeignKeys(
  session: Session,
  tables: readonly SourceTable[],
): Promise<ForeignKey[]> {
  const schemas = new Map(
    tables.map(({ path: [database = '', schema = ''] }) => [schema, [database, schema] as const]),
  );
  return (await mapConcurrently([...schemas.values()], 4, (schema) => keysIn(session, schema))).flat();
}

/** SHOW gives a row for each column of a key. */
async function keysIn(session: Session, schema: SchemaPath): Promise<ForeignKey[]> {
  const rows = await session.rows(`SHOW IMPORTED KEYS IN SCHEMA ${qualified(schema)}`);
  const keys = new Map<string, Row[]>();
  for (const row of rows.sort((a, b) => Number(a.key_sequence) - Number(b.key_sequence))) {
    const id = JSON.stringify([row.fk_table_name, row.fk_name]);
    keys.set(id, [...(keys.get(id) ?? []), row]);
  }
  const children = [...new Set(rows.map((row) => row.fk_table_name!))];
  const shown = await showColumns(
    session,
    schema,
    children.map((name) => ({ name, kind: 'table' })),
  );
  return [...keys.values()].map((parts) => {
    const [{ fk_table_name: name = '', ...first }] = parts as [Row];
    const columns = parts.map((part) => part.fk_column_name!);
    return {
      table: [...schema, name],
      parent: [first.pk_database_name!, first.pk_schema_name!, first.pk_table_name!],
      columns,
      referenced: parts.map((part) => part.pk_column_name!),
      isRequired: shown[children.indexOf(name)]!.every(
        (column) => !columns.includes(column.column_name!) || !isNullable(column),
      ),
    };
  });
}

function isNullable(column: Row): boolean {
  return (JSON.parse(column.data_type!) as { nullable?: boolean }).nullable !== false;
}
