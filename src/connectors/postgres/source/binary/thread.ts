import { serveTasks } from '../../../../system/thread-pool.ts';
import { encodeBatch } from './encode-batch.ts';

serveTasks(encodeBatch, ({ group, hashes, batch }) => [
  group.bytes.buffer,
  ...(hashes ? [hashes.bytes.buffer] : []),
  batch.bytes.buffer,
  batch.rowStarts.buffer,
]);
