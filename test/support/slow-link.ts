import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { setTimeout } from 'node:timers/promises';

/**
 * Stands for one worker's network in front of a server on loopback: all its connections together get replies no faster
 * than this. `onRequest` sees what goes the other way.
 */
export async function startSlowLink(url: string, bytesPerSecond: number, onRequest = (_text: string) => {}) {
  const address = new URL(url);
  const port = Number(address.port);
  const sockets = new Set<Socket>();
  let busyUntil = 0;
  async function* slowly(chunks: AsyncIterable<Buffer>) {
    for await (const chunk of chunks) {
      busyUntil = Math.max(busyUntil, performance.now() - 20) + (1000 * chunk.length) / bytesPerSecond;
      if (busyUntil - performance.now() > 10) await setTimeout(busyUntil - performance.now());
      yield chunk;
    }
  }
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ port, host: '127.0.0.1', noDelay: true });
    sockets.add(near).add(far);
    near.on('data', (chunk) => onRequest(chunk.toString('latin1')));
    Promise.all([pipeline(near, far), pipeline(far, slowly, near)]).catch(() => [
      near.destroy(),
      far.destroy(),
    ]);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  address.port = String((server.address() as AddressInfo).port);
  return {
    url: address.href,
    stop() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
