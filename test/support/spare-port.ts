import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

// The system hands out ports from 32768 up, to any process and at any time. Below that, each Jest worker has a range.
const size = 3000;
const first = 12_000 + (Number(process.env.JEST_WORKER_ID ?? 0) % 6) * size;
let turn = randomInt(size);

/** A loopback port that nothing listens on, and that nothing takes before the test uses it. */
export async function sparePort(): Promise<number> {
  const port = first + (turn++ % size);
  const server = createServer().listen(port, '127.0.0.1');
  try {
    await once(server, 'listening');
  } catch (error) {
    if (error.code === 'EADDRINUSE') return sparePort();
    throw error;
  }
  await once(server.close(), 'close');
  return port;
}
