import type { RecordedTable } from './loaded-table.ts';

/** The statements that delete the rows of these tables which meet a condition, and how many do now. */
export async function deletion(
  { session }: RecordedTable,
  tables: readonly string[],
  condition: string,
): Promise<{ rows: number; statements: string[] }> {
  const found = { rows: 0, statements: [] as string[] };
  for (const name of tables) {
    const [[count] = []] = await session.query(
      `SELECT COUNT(*) FROM ${session.table(name)} AS t WHERE ${condition}`,
    );
    found.rows += Number(count);
    if (Number(count) > 0) found.statements.push(`DELETE FROM ${session.table(name)} WHERE ${condition}`);
  }
  return found;
}
