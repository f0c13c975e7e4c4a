import { deleteMark } from '../core/column.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { LugeError } from '../core/errors.ts';
import type { Engine } from '../engine/engine.ts';
import { identifier, nameList } from '../engine/sql.ts';
import type { FormatSettings } from '../settings/format.ts';
import { Attempt } from './attempt.ts';
import { encode } from './formats/encode.ts';
import { forNewVersion } from './formats/version-types.ts';
import type { Manifest, Position, Version } from './manifest.ts';
import { totals } from './next-manifest.ts';
import type { TableFolder } from './table-folder.ts';

export type Amendment =
  /** A query with the columns of `fileColumns`. */
  | { readonly increment: string }
  /** A query with the table's own columns, which begins a version. */
  | ({ readonly snapshot: string } & Pick<Version, 'reason' | 'restates'>);

/** Delivers rows that no sync read. The cursor and the window carry on, so the next sync goes on as it would have. */
export async function amend(
  engine: Engine,
  folder: TableFolder,
  last: Manifest,
  format: FormatSettings,
  amendment: Amendment,
): Promise<Manifest> {
  const startedAt = Date.now();
  const { share, table, cursor, position, version } = last;
  const shape = 'increment' in amendment ? last.shape : forNewVersion(last.shape, format);
  const query =
    'increment' in amendment
      ? amendment.increment
      : `SELECT ${nameList(shape.columns)}, false AS ${identifier(deleteMark.name)} FROM (${amendment.snapshot})`;
  const begins =
    'increment' in amendment
      ? undefined
      : {
          number: (version?.number ?? 0) + 1,
          reason: amendment.reason,
          request: version?.request,
          restates: amendment.restates,
        };

  const attempt = new Attempt(folder, last, engine.job);
  try {
    engine.job.report({ step: 'writing' });
    const written = await encode(engine, query, shape, format);
    const files = await mapConcurrently(written, 4, (file) => attempt.stage(file));
    const manifest = await attempt.commit({
      share,
      table,
      shape,
      cursor,
      position: { ...position, leastRows: leastRowsAfter(position, amendment, totals(files).rows) },
      files,
      begins,
      startedAt,
    });
    if (manifest) return manifest;
    throw new LugeError(
      'unavailable',
      `Something else delivered to ${folder.files.url} meanwhile.`,
      'Try again.',
    );
  } catch (error) {
    await attempt.abandon().catch(() => {});
    throw error;
  }
}

/** Any row of an increment may be a delete. */
function leastRowsAfter({ leastRows }: Position, amendment: Amendment, rows: number): number | undefined {
  if (leastRows === undefined) return undefined;
  return 'increment' in amendment ? Math.max(0, leastRows - rows) : rows;
}
