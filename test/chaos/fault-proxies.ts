// Loopback proxies that show each thing a worker is about to ask of S3 or Postgres, and let a fault decide its fate.
import { afterAll } from '@jest/globals';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { startProxy } from '../stores/proxy.ts';

/** "read" is any look at the share's log or files, which probes and all the other steps make. */
export const steps = ['extract', 'commit', 'publish', 'relay', 'lake', 'load', 'migrate', 'read'] as const;

export interface Moment {
  readonly step: (typeof steps)[number];
  readonly via: 's3' | 'postgres';
  /** The request's method and path, or the bytes of the statement. */
  readonly text: string;
  /** Whether the server keeps something if it gets this. */
  readonly isWrite: boolean;
  pass(): void;
  /** Cuts the connection, and the server gets nothing. */
  drop(): void;
  /** The server does it, and the connection is cut in place of the reply. */
  loseReply(): void;
  /** S3 only. */
  refuse?(status: number, code: string): void;
}

const servers = [];
afterAll(() => servers.forEach((server) => server.close()));

/** The first that matches counts. Any other bucket than "out" is a recipient's. */
const s3Steps = [
  [/^(PUT|POST|DELETE) \/lake\b/, 'lake'],
  [/^\w+ \/(?!out\b)|\.destinations\//, 'relay'],
  [/^(GET|HEAD) /, 'read'],
  [/^PUT .*\/(staging|windows|\.backlog\/\w+\/keys)\//, 'extract'],
  [/^PUT .*\/log\//, 'commit'],
  [/^/, 'publish'],
] as const;

/** `beforeSuccess` is awaited with the bucket and folder of each `_SUCCESS`, just before the store gets it. */
export async function startS3FaultProxy(endpoint, onMoment: (moment: Moment) => void, beforeSuccess) {
  const proxy = await startProxy(endpoint, async ({ request, response, forward }: any) => {
    const body = await buffer(request).catch(() => undefined);
    if (!body) return;
    const path = decodeURIComponent(request.url.split('?')[0]);
    const text = `${request.method} ${path}`;
    const [, bucket, folder] = /^PUT \/(\w+)\/(.*)\/_SUCCESS$/.exec(text) ?? [];
    const send = async (onReply?) => {
      if (folder) await beforeSuccess(bucket, folder);
      forward({ body: Readable.from([body]), onReply });
    };
    onMoment({
      step: s3Steps.find(([pattern]) => pattern.test(text))[1],
      via: 's3',
      text,
      isWrite: !/^(GET|HEAD) /.test(text),
      pass: () => send(),
      drop: () => response.destroy(),
      loseReply: () => send((reply) => reply.resume().on('end', () => response.destroy())),
      refuse: (status, code) =>
        response.writeHead(status).end(`<Error><Code>${code}</Code><Message>${code}</Message></Error>`),
    });
  });
  return proxy.endpoint;
}

/** Signing in and probing would otherwise take most of the faults. */
const worthAFault = /\b(COPY|LOCK|INSERT|UPDATE|DELETE) |pg_replication_slot_advance|pg_create_logical/;

/**
 * Each connection goes to where `database.url` points at the time. A target's statements are a load's, but from an
 * ALTER TABLE to the end of its transaction a migration's.
 */
export async function startPostgresFaultProxy(
  database: { readonly url: string },
  role: 'source' | 'target',
  onMoment: (moment: Moment) => void,
) {
  const server = createServer({ noDelay: true }, (client) => {
    const onward = connect({ port: Number(new URL(database.url).port), host: '127.0.0.1', noDelay: true });
    const cut = () => void [client, onward].forEach((socket) => socket.destroy());
    let [isMigrating, losesReply] = [false, false];
    client.on('error', cut).on('close', () => onward.end());
    onward.on('error', cut).on('close', () => client.end());
    onward.on('data', (chunk) => (losesReply ? cut() : client.write(chunk)));
    client.on('data', (chunk) => {
      const text = chunk.toString('latin1');
      isMigrating ||= /ALTER TABLE|DROP VIEW/.test(text);
      const step = role === 'source' ? 'extract' : isMigrating ? 'migrate' : 'load';
      const isWrite = text.endsWith('COMMIT\0') && role === 'target';
      if (/(COMMIT|ROLLBACK)\0$/.test(text)) isMigrating = false;
      const pass = () => void (onward.write(chunk), client.resume());
      if (!isMigrating && !isWrite && !worthAFault.test(text)) return pass();
      client.pause();
      const loseReply = () => ((losesReply = true), pass());
      onMoment({ step, via: 'postgres', text, isWrite, pass, drop: cut, loseReply });
    });
  });
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(new URL(database.url), { port: (server.address() as any).port }).href;
}
