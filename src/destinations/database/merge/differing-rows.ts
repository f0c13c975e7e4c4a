// Of a whole table, a target needs only the rows that it lacks, and the hashes of those that it should lose.
import { rowHashColumn } from '../../../connectors/target-table.ts';
import type { Rows, TargetSession } from '../../../connectors/target.ts';
import { materializeInFile } from '../../../engine/materialize.ts';
import { identifier, nameList } from '../../../engine/sql.ts';
import { stageRows } from '../stage.ts';
import { numericsAmong, type Merge } from './merge.ts';
import { allOf } from './planning.ts';

/**
 * Stages what a full merge needs of `rows`. It goes by the hashes that the table holds now, and not by what was
 * delivered before, so a row that someone deleted or added is put right as it would be if all were sent.
 */
export async function stageDifferingRows(
  session: TargetSession,
  { table, history }: Pick<Merge, 'table' | 'history'>,
  rows: Rows,
): Promise<Pick<Merge, 'batch' | 'scope'>> {
  const { engine } = rows;
  const columns = [rowHashColumn, ...numericsAmong(rows.columns)];
  const condition = allOf(history.current(session.dialect));
  const held = await session.fetch?.({ table, columns, condition }, engine.job);
  if (!held) return { batch: await stageRows(session, rows) };

  const { sql: wanted } = await materializeInFile(engine, rows.query);
  const [identity, hash] = [nameList(columns), identifier(rowHashColumn.name)];
  const { sql: uneven } = await engine.sparingly(() =>
    materializeInFile(
      engine,
      `SELECT DISTINCT ${hash} FROM (
         SELECT ${identity}, true AS _luge_held FROM (${held}) UNION ALL SELECT ${identity}, false FROM ${wanted}
       ) GROUP BY ${identity} HAVING 2 * count(*) FILTER (_luge_held) <> count(*)`,
    ),
  );
  // A row that was added by hand may have no hash, and so can be in no scope.
  if ((await engine.count(`FROM ${uneven} WHERE ${hash} IS NULL`)) > 0)
    return { batch: await stageRows(session, { ...rows, query: `FROM ${wanted}` }) };
  return {
    batch: await stageRows(session, {
      ...rows,
      query: `SELECT * FROM ${wanted} AS wanted SEMI JOIN ${uneven} AS uneven USING (${hash})`,
    }),
    scope: await stageRows(session, { engine, query: `FROM ${uneven}`, columns: [rowHashColumn] }),
  };
}
