import type { FastifyInstance } from 'fastify';
import { isIPv6, type AddressInfo } from 'node:net';
import { LugeError, messageOf } from '../core/errors.ts';

export interface RunningServer {
  readonly url: string;
  close(): Promise<void>;
}

/** Listens on the first of the ports that is free, and gives the URL. `name` and `hint` are for the error. */
export async function listen(
  server: FastifyInstance,
  host: string,
  [port, ...others]: readonly number[],
  name: string,
  hint: string,
): Promise<string> {
  try {
    await server.listen({ host, port });
  } catch (error) {
    if (others.length > 0 && (error as NodeJS.ErrnoException).code === 'EADDRINUSE')
      return listen(server, host, others, name, hint);
    throw new LugeError('usage', `${name} could not listen: ${messageOf(error)}.`, hint);
  }
  return `http://${isIPv6(host) ? `[${host}]` : host}:${(server.server.address() as AddressInfo).port}`;
}
