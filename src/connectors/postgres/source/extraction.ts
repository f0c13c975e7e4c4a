import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import type { Job } from '../../../core/job.ts';
import { PartWriter } from '../../../engine/parquet/part-writer.ts';
import type { WrittenFile } from '../../../engine/write-parquet.ts';
import type { RangePart } from '../../ranges.ts';
import type { Extraction, HashesPart, LocalPart } from '../../source.ts';
import type { Batch } from './binary/copy-buffer.ts';
import { hashesSchema, rowsSchema, type Layout } from './binary/encode-batch.ts';
import { encodeInThread } from './binary/encode-in-thread.ts';
import { hashing } from './binary/row-hashes.ts';
import { columnsRead, type SnapshotRequest } from './copy-statements.ts';
import { withLockHolder } from './locks.ts';
import { withMisfits } from './misfits.ts';
import { readSnapshot, type HeldSnapshot } from './read-snapshot.ts';
import { hasUniqueKey } from './relation.ts';

const hashesFileBytes = 128 * 2 ** 20;

/**
 * Reads in the background, no further ahead of the consumer than a couple of parts. With `isLast`, the snapshot ends
 * as soon as its rows have been read.
 */
export function extract(
  held: HeldSnapshot,
  request: SnapshotRequest,
  job: Job,
  { isLast = false } = {},
): Extraction {
  const { database, relation, session, stop, signal } = held;
  const { plan, markDeletes, portable, partBytes, wantsHashes } = request;
  const layout: Layout = {
    columns: columnsRead(request),
    markDeletes,
    portable,
    key: wantsHashes ? plan.key : undefined,
  };
  const folder = job.scratch;
  const rows = new PartWriter({ schema: rowsSchema(layout), folder, fileBytes: partBytes }, signal);
  const hashes = new PartWriter(
    { schema: hashesSchema(plan.key), folder, fileBytes: hashesFileBytes },
    signal,
  );
  const hashFiles = hashes.allFiles();
  hashFiles.catch((error: unknown) => stop.abort(error));

  const read = { rows: 0, bytes: 0 };
  async function encode(batch: Batch): Promise<Batch> {
    const encoded = await encodeInThread({ layout, batch });
    read.rows += encoded.group.rows;
    read.bytes += encoded.group.bytes.length;
    job.report({ step: 'reading', ...read });
    if (encoded.hashes) await hashes.write(encoded.hashes);
    await rows.write(encoded.group);
    return encoded.batch;
  }

  const ranges: RangePart[] = [];
  function accept(part: RangePart): void {
    ranges.push(part);
    read.rows += part.rows;
    job.report({ step: 'reading', ...read });
  }

  let isOver = false;
  const summary = readSnapshot({ ...held, request, encode, accept, rowsRead: () => read.rows }).finally(
    async () => {
      if (isLast) await session.release();
      isOver = true;
      hashes.end();
    },
  );
  const ended = summary.then(
    () => rows.end(),
    async (error: unknown) => {
      const explained = await withLockHolder(database, relation, job, error);
      rows.end((await withMisfits(database, plan, job, explained)) as Error);
    },
  );

  const parts = Readable.from(partsOf(rows, hashFiles, ranges), { highWaterMark: 1 });
  return {
    parts,
    hashing: wantsHashes ? hashing : undefined,
    keyIsUnique: hasUniqueKey(relation, plan.key),
    resumed: false,
    summary: () => summary,
    async close() {
      if (!isOver) stop.abort();
      await Promise.allSettled([ended, hashFiles, finished(parts.destroy())]);
    },
  };
}

async function* partsOf(
  rows: PartWriter,
  hashes: Promise<WrittenFile[]>,
  ranges: readonly RangePart[],
): AsyncGenerator<LocalPart | HashesPart | RangePart> {
  for await (const file of rows.files) yield { kind: 'local', ...file };
  for (const file of await hashes) yield { kind: 'hashes', ...file };
  yield* ranges;
}
