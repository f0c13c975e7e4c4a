/** Every row of every table of a DuckDB file or a Postgres database, as text, by table. */
export async function rowsIn({ query }): Promise<Record<string, string[]>> {
  const tables = await query(`SELECT table_name AS name FROM information_schema.tables
    WHERE table_schema IN ('main', 'public') AND table_type = 'BASE TABLE' ORDER BY 1`);
  const all = {};
  for (const { name } of tables)
    all[name] = (await query(`SELECT r::TEXT AS row FROM "${name}" AS r ORDER BY 1`)).map(({ row }) => row);
  return all;
}
