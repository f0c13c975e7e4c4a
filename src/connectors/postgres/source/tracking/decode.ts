import type { Job } from '../../../../core/job.ts';
import { PartWriter } from '../../../../engine/parquet/part-writer.ts';
import type { WrittenFile } from '../../../../engine/write-parquet.ts';
import type { DecodedLog, LoggedTable, LogPosition } from '../../../change-log.ts';
import type { Session } from '../../session.ts';
import { CopyReader } from '../binary/copy-reader.ts';
import { restarted } from '../continuity.ts';
import { script } from '../transaction.ts';
import { logsKey } from './fitness.ts';
import { LogKeys, loggedSchema } from './log-keys.ts';
import { flushedPosition, lsn } from './log-position.ts';
import { publishedTables, type PublishedTable } from './publication.ts';
import { advanceSlot, findSlot, isLogGone, publicationName, whenSlotIsFree, type SlotState } from './slot.ts';

const losses = {
  dropped: 'The replication slot is gone: it was dropped, or the server has failed over or been restored.',
  invalidated: 'The server has removed WAL that the replication slot needed.',
  advanced: 'Something else has read from the replication slot, or has made it anew.',
  undecodable: 'The server could not decode its log for the publication.',
  unpublished: 'The table was out of the publication, or that was altered.',
  keyless: "The log did not have the key of a write, as when the table's replica identity is changed.",
};

/** A message is cut off here, so that one huge row cannot stop the log. Its key is nearly always before that. */
const mostMessageBytes = 32 * 2 ** 20;

export interface Decoding {
  readonly session: Session;
  readonly share: string;
  readonly from?: LogPosition;
  readonly tables: readonly LoggedTable[];
  readonly job: Job;
}

export async function decode(decoding: Decoding): Promise<DecodedLog> {
  const { session, share, from, tables, job } = decoding;
  const allLost = (lost: string, to?: LogPosition): DecodedLog => ({
    to,
    files: [],
    tables: tables.map(() => ({ lost })),
  });
  const slot = await findSlot(session, share);
  if (!slot?.confirmed || slot.isLost) return allLost(lossOf(slot, from) ?? losses.dropped);
  const to = await flushedPosition(session, from, job.signal);
  if (from?.server !== to.server) return allLost(restarted, to);
  const loss = lossOf(slot, from);
  if (loss || tables.length === 0) return allLost(loss ?? '', to);

  // Only now, so that it has each partition that was written to before `to`.
  const published = new Map((await publishedTables(session, share)).map((table) => [table.oid, table]));
  const problems = tables.map((table) => problemOf(table, published.get(table.id)));
  const wanted = tables.map(({ id, key }, index) => ({
    key,
    leaves: problems[index] ? [] : published.get(id)!.leaves.map(({ oid }) => oid),
  }));
  const keys = new LogKeys(wanted, BigInt(to.seen.below));
  // A crash between a commit of keys and its confirmation leaves the slot behind.
  if (slot.confirmed !== from.offset) await advanceSlot(session, share, from.offset, job.signal);
  const files =
    to.offset === from.offset
      ? []
      : await whenSlotIsFree(job.signal, () => peek(decoding, slot, to, keys)).catch((error: unknown) => {
          if (!isLogGone(error)) throw error;
        });
  const after = await findSlot(session, share);
  const lateLoss = lossOf(after, from);
  if (lateLoss || !files)
    return allLost(lateLoss ?? losses.undecodable, after?.confirmed && !after.isLost ? to : undefined);
  const results = problems.map((problem, index) => {
    const lost = problem ?? (keys.keyless.has(index) ? losses.keyless : undefined);
    return lost === undefined ? { keys: keys.counts[index]! } : { lost };
  });
  return { to, files, tables: results };
}

/** Why the slot no longer gives all that follows `from`, if it does not. */
function lossOf(slot: SlotState | undefined, from?: LogPosition): string | undefined {
  if (slot?.isLost) return losses.invalidated;
  if (!slot?.confirmed) return losses.dropped;
  return from && BigInt(slot.confirmed) > BigInt(from.offset) ? losses.advanced : undefined;
}

function problemOf({ stamp, key }: LoggedTable, table: PublishedTable | undefined): string | undefined {
  if (table?.stamp !== stamp) return losses.unpublished;
  return table.leaves.every((leaf) => leaf.isLogged && logsKey(leaf, key)) ? undefined : losses.keyless;
}

/** Peeking consumes nothing. The messages stream past, however many one transaction has. */
async function peek(
  { session, share, job }: Decoding,
  { name }: SlotState,
  to: LogPosition,
  keys: LogKeys,
): Promise<WrittenFile[]> {
  const failed = new AbortController();
  const writer = new PartWriter(
    { schema: loggedSchema, folder: job.scratch, fileBytes: 128 * 2 ** 20 },
    AbortSignal.any([job.signal, failed.signal]),
  );
  const files = writer.allFiles();
  files.catch((error: unknown) => failed.abort(error));
  let rows = 0;
  const reader = new CopyReader(async (batch) => {
    const group = keys.read(batch);
    job.report({ step: 'decoding the log', rows: (rows += group?.rows ?? 0) });
    if (group) await writer.write(group);
    return batch;
  });
  job.report({ step: 'decoding the log' });
  const copy = `COPY (
    SELECT CASE WHEN length(data) > ${mostMessageBytes} THEN substring(data FOR ${mostMessageBytes}) ELSE data END
    FROM pg_logical_slot_peek_binary_changes('${name}', ${lsn(to.offset)}, NULL, 'proto_version', '1', 'publication_names', '${publicationName(share)}')
  ) TO STDOUT (FORMAT binary)`;
  try {
    await reader.read(session, script(session, `SET LOCAL TimeZone TO 'UTC'`, copy));
    await reader.finish();
  } finally {
    writer.end();
    await Promise.allSettled([files]);
  }
  return files;
}
