import { mapConcurrently } from '../../core/concurrency.ts';
import type { Engine } from '../../engine/engine.ts';
import { rowsIn } from '../../engine/write-parquet.ts';
import type { Attempt } from '../../log/attempt.ts';
import { decode } from '../../log/formats/decode.ts';
import { encode } from '../../log/formats/encode.ts';
import { type Manifest, type Shape, type StagedFile } from '../../log/manifest.ts';
import { highestWritten } from '../../sync/marks.ts';
import { DeliveredKeys } from '../filter/delivered-keys.ts';
import type { RelayBatch } from './next-batch.ts';
import type { Recipient } from './recipient.ts';
import { inTurn } from '../turns.ts';

export interface BatchStaging {
  readonly recipient: Recipient;
  readonly attempt: Attempt;
  readonly shape: Shape;
  /** Whether to write a file even if there are no rows. */
  readonly evenIfEmpty: boolean;
}

/** Puts a batch's files in the attempt's staging, and gives the highest cursor that the recipient then has. */
export async function stageRelayBatch(
  engine: Engine,
  { to, begins, content }: RelayBatch,
  { recipient, attempt, shape, evenIfEmpty }: BatchStaging,
): Promise<{ files: StagedFile[]; cursor: Manifest['cursor'] }> {
  if (typeof content !== 'string') {
    const { folder = '', files = [] } = content.delivery ?? {};
    const place = recipient.source.files.at(folder);
    const copies = await mapConcurrently(files, 8, (file) => attempt.stageCopy(place.at(file.name), file));
    return { files: copies, cursor: to.cursor };
  }

  const written = await inTurn(
    recipient,
    begins ? 'writing a snapshot' : 'writing an increment',
    engine.job,
    () => encode(engine, content, shape, recipient.format(to)),
  );
  const wanted = written.filter(({ rows }) => rows > 0 || evenIfEmpty);
  const soFar = begins ? undefined : attempt.last?.cursor;
  if (wanted.length === 0) return { files: [], cursor: soFar };
  if (begins && shape.format.type === 'parquet') {
    const keys = new DeliveredKeys(engine, recipient.filter, to);
    await keys.saveSnapshot(decode(wanted, shape.columns, shape.format), rowsIn(wanted));
  }
  // The share's own cursor may be that of a row which is not theirs.
  const cursor =
    recipient.filter.hasWhere && to.cursor
      ? await highestWritten(engine, shape, wanted, content, soFar)
      : to.cursor;
  return { files: await mapConcurrently(wanted, 4, (file) => attempt.stage(file)), cursor };
}
