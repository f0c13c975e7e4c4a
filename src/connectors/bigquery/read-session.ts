import type { Job } from '../../core/job.ts';
import type { RowGroup } from '../../engine/parquet/row-group.ts';
import { writeFiles } from '../../engine/parquet/write-files.ts';
import { dealRanges, type RangePart, type RangeReader } from '../ranges.ts';
import type { ExtractRequest, LocalPart } from '../source.ts';
import { placesOf, RowGroups, type Layout } from './arrow/row-groups.ts';
import { interleave } from './interleave.ts';
import type { Rows } from './queries.ts';
import type { ReadApi, Session } from './read-api.ts';

const rowGroupBytes = 16 * 2 ** 20;

export interface FinishedPart {
  readonly part: LocalPart | RangePart;
  /** Where the streams stand after this part and those before it. */
  readonly offsets: Session['offsets'];
}

/** Opens a session. If its columns are not of the layout's types it throws, before anything is billed. */
export async function openSession(
  readApi: ReadApi,
  rows: Rows,
  layout: Layout,
  signal: AbortSignal,
  workers = 1,
): Promise<Session> {
  const session = await readApi.open(rows, signal, workers);
  if (Object.keys(session.offsets).length > 0)
    placesOf(layout.columns, Buffer.from(session.schema, 'base64'));
  return session;
}

/** `readSession`, with an even share of the streams going to each other worker. */
export async function* readAcrossWorkers(
  readApi: ReadApi,
  session: Session,
  request: Layout & Pick<ExtractRequest, 'partBytes'>,
  readers: readonly RangeReader[],
  job: Job,
): AsyncGenerator<FinishedPart> {
  const streams = Object.entries(session.offsets);
  const count = Math.min(readers.length + 1, streams.length);
  const offsetsOf = (isWanted: (share: number) => boolean): Session['offsets'] =>
    Object.fromEntries(streams.filter((_, index) => isWanted(index % count)));
  const shares = Array.from({ length: count }, (_, own) => ({
    ...session,
    offsets: offsetsOf((share) => share === own),
  }));
  const ended = new AbortController();
  const dealt = dealRanges(shares, readers, AbortSignal.any([job.signal, ended.signal]));
  try {
    for (const [index, share] of shares.entries()) {
      const later = offsetsOf((other) => other > index);
      const lent = await dealt[index];
      if (lent) yield { part: lent, offsets: later };
      else
        for await (const { part, offsets } of readSession(readApi, share, request, job))
          yield { part, offsets: { ...offsets, ...later } };
    }
  } finally {
    ended.abort();
  }
}

/** Reads all of a session's streams at once into one run of parts, so that one part at a time is in scratch. */
export async function* readSession(
  readApi: ReadApi,
  session: Session,
  request: Layout & Pick<ExtractRequest, 'partBytes'>,
  job: Job,
): AsyncGenerator<FinishedPart> {
  const offsets = new Map(Object.entries(session.offsets));
  if (offsets.size === 0) return;
  const builder = new RowGroups(Buffer.from(session.schema, 'base64'), request);

  async function* groups(): AsyncGenerator<RowGroup> {
    let rows = 0;
    for await (const { stream, batch } of interleave(readApi, session, job.signal)) {
      if (!batch) {
        offsets.delete(stream);
        continue;
      }
      builder.add(batch.bytes);
      offsets.set(stream, (offsets.get(stream) ?? 0) + batch.rows);
      job.report({ step: 'reading', rows: (rows += batch.rows) });
      if (builder.pendingBytes >= Math.min(rowGroupBytes, request.partBytes / 2)) yield builder.take();
    }
    if (builder.pendingBytes > 0) yield builder.take();
  }

  // A file ends right after a row group, when no batch is pending, so the offsets match what is written.
  const options = {
    schema: builder.schema,
    folder: job.scratch,
    fileBytes: request.partBytes,
  };
  for await (const file of writeFiles(groups(), options)) {
    yield { part: { kind: 'local', ...file }, offsets: Object.fromEntries(offsets) };
  }
}
