import { on } from 'node:events';
import { freeMemory } from '../../../../system/free-memory.ts';
import type { Session } from '../../session.ts';
import { CopyBuffer, type Batch } from './copy-buffer.ts';

/** With more than this crossing between threads, V8 collects the main thread's whole heap every few batches. */
const maxBatchBytes = 8 * 2 ** 20;

/** Cuts the rows of binary COPYs into batches. One fills while the one before is encoded. */
export class CopyReader {
  private readonly buffer: CopyBuffer;
  private encoding: Promise<Batch | undefined> = Promise.resolve(undefined);

  constructor(
    /** Gives the batch's memory back once it is done with it, if it still has it. */
    private readonly encode: (batch: Batch) => Promise<Batch | undefined>,
    batchBytes = maxBatchBytes,
  ) {
    this.buffer = new CopyBuffer(Math.min(maxBatchBytes, batchBytes));
  }

  /**
   * The driver would make several objects of each row, which costs more than all the rest of the read.
   * So for the length of the statement this listens to the socket, and hands the driver all but the rows.
   */
  async read(session: Session, copy: string): Promise<void> {
    const socket = session.client.connection.stream;
    const [driver] = socket.listeners('data') as [(message: Buffer) => void];
    const chunks = on(socket, 'data', { close: ['close'], highWaterMark: 16 }) as AsyncIterable<[Buffer]>;
    socket.off('data', driver);
    const statement = session.query(copy);
    statement.catch(() => {});
    try {
      // A socket that closed while the last statement's rows were being encoded has no event left to wait for.
      if (!socket.destroyed) await session.run(() => this.receive(chunks, driver));
    } catch (error) {
      session.cancel();
      throw error;
    } finally {
      socket.on('data', driver).resume();
    }
    await statement;
  }

  async finish(): Promise<void> {
    await this.encodeRows();
    for (const spent of [await this.encoding, this.buffer.cut()]) if (spent) freeMemory(spent.bytes);
  }

  private async receive(chunks: AsyncIterable<[Buffer]>, driver: (message: Buffer) => void): Promise<void> {
    for await (const [chunk] of chunks) {
      this.buffer.append(chunk);
      if (chunk.length === chunk.buffer.byteLength) freeMemory(chunk);
      let state;
      while ((state = this.buffer.scan(driver)) === 'full') await this.encodeRows();
      if (state === 'done') return;
    }
  }

  private async encodeRows(): Promise<void> {
    const batch = this.buffer.cut(await this.encoding);
    this.encoding = batch.rowStarts.length === 0 ? Promise.resolve(batch) : this.encode(batch);
    // It is awaited only when the next batch is full.
    this.encoding.catch(() => {});
  }
}
