import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Logger } from 'pino';

interface RequestFacts {
  readonly share?: string;
  readonly destination?: string;
  readonly tokenId?: string;
  readonly table?: string;
  readonly version?: number;
  readonly files?: number;
  /** Why it was refused, or what failed. */
  readonly cause?: string;
}

const facts = new WeakMap<FastifyRequest, RequestFacts>();

export function addToLog(request: FastifyRequest, more: RequestFacts): void {
  facts.set(request, { ...facts.get(request), ...more });
}

/** One line, also for a reply that is broken off. It has the route's pattern, as the URL itself may be a signed one. */
export function logWhenEnded(logger: Logger, request: FastifyRequest, { raw }: FastifyReply): void {
  const { id, ip: address, method, routeOptions } = request;
  const start = performance.now();
  raw.once('close', () => {
    const status = raw.headersSent ? raw.statusCode : undefined;
    const ms = Math.round(performance.now() - start);
    const line = { request: id, address, method, route: routeOptions.url, status, ms, ...facts.get(request) };
    logger[status === 500 ? 'error' : 'info'](line, 'Sharing request');
  });
}
