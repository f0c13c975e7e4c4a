import { ThreadPool } from '../../../../system/thread-pool.ts';
import { encodeBatch, type Encoded, type EncodeTask } from './encode-batch.ts';

/** Less than this takes about a millisecond, which is not worth waking a thread for. */
const minThreadBytes = 128 * 2 ** 10;

const threads = new ThreadPool<EncodeTask, Encoded>('connectors/postgres/source/binary/thread.cjs');

export async function encodeInThread(task: EncodeTask): Promise<Encoded> {
  const { bytes, rowStarts } = task.batch;
  return bytes.length < minThreadBytes
    ? encodeBatch(task)
    : threads.run(task, [bytes.buffer, rowStarts.buffer]);
}
