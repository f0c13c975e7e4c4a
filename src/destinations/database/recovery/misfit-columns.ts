import type { Field } from '../../../core/column.ts';
import type { Job } from '../../../core/job.ts';
import { withLoadedTable, type LoadedTable, type TableInTarget } from '../loaded-table.ts';
import { fitColumns, liveRows } from '../schema/fit.ts';
import { heldColumns } from '../schema/held-columns.ts';

export interface MisfitColumn {
  readonly column: string;
  readonly reason: string;
}

/** The columns for which a fold needs to be told to cast or to retype. */
export function misfitColumns(request: TableInTarget, job: Job): Promise<MisfitColumn[]> {
  return withLoadedTable(request, 'read', job, (loaded) => {
    const { recoveries, casts } = loaded.position.state;
    const held = columnsBeforeFold(loaded);
    const misfits = recoveries
      .flatMap(({ shape }) => shape.columns)
      .flatMap((delivered) => {
        const fit = fitColumns(held, [delivered], casts);
        return fit.fits ? [] : { column: delivered.name, reason: fit.reasons.join('. ') };
      });
    return Promise.resolve([...new Map(misfits.map((each) => [each.column.toLowerCase(), each])).values()]);
  });
}

export function columnsBeforeFold(loaded: LoadedTable): readonly Field[] {
  const { recoveries, columns } = loaded.position.state;
  const delivered = recoveries.flatMap(({ shape }) => shape.columns);
  return heldColumns(loaded.session.dialect, liveRows(loaded), columns, delivered);
}
