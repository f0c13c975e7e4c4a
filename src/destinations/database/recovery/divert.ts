import { rowHashColumn } from '../../../connectors/target-table.ts';
import { deleteMark } from '../../../core/column.ts';
import { marksDeletes, hashedRows, type Batch } from '../batch.ts';
import type { LoadedTable } from '../loaded-table.ts';
import { field, fieldList, instant } from '../merge/merge.ts';
import { claim, requireFree } from '../ownership.ts';
import { migrate } from '../schema/migrate.ts';
import { stageRows } from '../stage.ts';
import { recoveryDefinition, recoveryName } from './recovery-table.ts';

/** Adds a batch that does not fit, whole, to the recovery table of its schema. The main table stays as it was. */
export async function divert(
  loaded: LoadedTable,
  batch: Batch,
  reasons: readonly string[],
  alongside: readonly string[] = [],
): Promise<void> {
  const { session, position } = loaded;
  const { dialect } = session;
  const { shape, whole, progress } = batch;
  const { time } = progress.reached;
  const name = recoveryName(loaded.name, shape);
  const definition = recoveryDefinition({ name, shape });
  const live = (await session.describe([name])).get(name);
  requireFree(loaded, name, live);

  const staged = await stageRows(
    session,
    await hashedRows(
      batch,
      shape.columns.map((column) => ({ from: column, to: column })),
    ),
  );
  const [[count] = []] = await session.query(`SELECT COUNT(*) FROM ${staged} AS s`);
  if (!live) await claim(loaded, [name], {});
  await migrate(session, { definition }, live);

  const values = [
    fieldList(dialect, 's', [...shape.columns, rowHashColumn]),
    marksDeletes(batch) ? field(dialect, 's', deleteMark) : 'FALSE',
    instant(dialect, time),
    whole ? 'TRUE' : 'FALSE',
  ];
  const { recoveries } = position.state;
  const { rows = 0, emptiedAt = [] } = recoveries.find((recovery) => recovery.name === name) ?? {};
  const recovery = {
    name,
    shape,
    reasons,
    rows: rows + Number(count),
    emptiedAt: whole && Number(count) === 0 ? [...emptiedAt, time] : emptiedAt,
  };
  await position.commit(
    {
      ...progress,
      diverted: true,
      recoveries: [...recoveries.filter((other) => other.name !== name), recovery],
    },
    [
      `INSERT INTO ${session.table(name)} (${fieldList(dialect, undefined, definition.columns)})
     SELECT ${values.join(', ')} FROM ${staged} AS s`,
      ...alongside,
    ],
  );
}
