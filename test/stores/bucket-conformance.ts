import { describe, expect, test } from '@jest/globals';
import { readFileSync } from 'node:fs';
import { PassThrough } from 'node:stream';
import { eventually } from '../support/eventually.ts';
import { sparePort } from '../support/spare-port.ts';
import {
  bytesOf,
  digestOf,
  downloaded,
  failure,
  MiB,
  newPath,
  noiseFile,
  open,
  pathsIn,
  textOf,
} from './fixtures.ts';
import { first, startProxy } from './proxy.ts';

const isDownload = ({ method, url }) => method === 'GET' && url.includes('part');
const isLargeWrite = ({ headers }) => Number(headers['content-length']) > MiB;

/** Passes on the start of a reply, and then does `next` with the connection. */
const afterSomeBytes =
  (next) =>
  ({ forward, response }) =>
    forward({
      onReply: (reply) =>
        reply.once('data', (chunk) => {
          reply.pause();
          response.writeHead(reply.statusCode, reply.headers).write(chunk, () => next(response));
        }),
    });

/** What every object store promises. `create` gives the settings of a new bucket, which `nameKey` names. */
export function describeBucket(create, nameKey) {
  async function behindProxy(intercept, overrides = {}) {
    const settings = await create();
    const { endpoint, requests } = await startProxy(settings.endpoint, intercept);
    return {
      direct: await open(settings),
      store: await open({ ...settings, endpoint, ...overrides }),
      requests,
    };
  }

  describe('like every object store', () => {
    test('stays inside its prefix', async () => {
      const settings = await create();
      const [whole, inner] = [await open(settings), await open({ ...settings, prefix: '/in box/acme/' })];
      await whole.put('in box/acme2/x', bytesOf('not ours'));
      await inner.put('orders/1', bytesOf('ours'));
      expect(await pathsIn(whole)).toEqual(['in box/acme/orders/1', 'in box/acme2/x']);
      expect([await pathsIn(inner), await inner.folders('')]).toEqual([['orders/1'], ['orders']]);
      expect(inner.url('orders/1')).toBe(`${whole.url('')}/in box/acme/orders/1`);
    });

    test('reads the end of an object', async () => {
      const store = await open(await create());
      await store.put('part', bytesOf('rows and footer'));
      expect(textOf(await store.tail('part', 6))).toBe('footer');
      expect(textOf(await store.tail('part', 100))).toBe('rows and footer');
    });

    test('says how a warehouse reaches it, only where the connection does', async () => {
      const settings = await create();
      expect((await open(settings)).warehouseAccess).toBeUndefined();
      expect((await open({ ...settings, stage: 'db.s.out' })).warehouseAccess).toEqual({
        stage: 'db.s.out',
        region: settings.region,
      });
    });

    test('never takes a missing bucket for a missing object', async () => {
      const store = await open({ ...(await create()), [nameKey]: 'not-there' });
      const results = await Promise.allSettled([
        store.get('a'),
        store.put('a', bytesOf('a')),
        store.putIfAbsent('a', bytesOf('a')),
        store.upload('a', noiseFile(1)),
        store.download('a', newPath()),
        store.copy('a', 'b'),
        store.list(''),
        store.folders(''),
        store.delete(['a']),
        store.checksum('a'),
      ]);
      const noBucket = failure('config-invalid', /^\w+:\/\/not-there does not exist/);
      expect(results).toMatchObject(results.map(() => ({ reason: noBucket })));
      expect(await store.check('acme', 'full')).toMatchObject([
        { level: 'error', message: noBucket.message },
      ]);
    });

    test('calls a server that is down a passing fault', async () => {
      const settings = await create();
      const store = await open({
        ...settings,
        endpoint: settings.endpoint.replace(/:\d+/, `:${await sparePort()}`),
      });
      const results = await Promise.allSettled([
        store.get('a'),
        store.put('a', bytesOf('a')),
        store.list(''),
      ]);
      expect(results).toMatchObject(results.map(() => ({ reason: failure('unavailable', /ECONNREFUSED/) })));
    });

    test('gives up on a server that never answers', async () => {
      const { store } = await behindProxy(() => {}, { timeout: '100ms' });
      const results = await Promise.allSettled([
        store.get('a'),
        store.putIfAbsent('a', bytesOf('a')),
        store.upload('a', noiseFile(1)),
        store.copy('a', 'b'),
        store.list(''),
        store.delete(['a']),
      ]);
      expect(results).toMatchObject(results.map(() => ({ reason: failure('unavailable') })));
    });

    test.each([
      ['breaks off', (response) => setTimeout(() => response.socket.resetAndDestroy(), 50), '10s'],
      ['stalls', () => {}, '2s'],
    ])('starts again when a download %s', async (_, fault, timeout) => {
      const { direct, store, requests } = await behindProxy(first(isDownload, afterSomeBytes(fault)), {
        timeout,
      });
      const file = noiseFile(MiB);
      await direct.upload('part', file);
      expect(digestOf(await downloaded(store, 'part'))).toBe(digestOf(file));
      expect(requests.filter(isDownload).length).toBeGreaterThan(1);
    });

    test('never passes off the start of an object as all of it', async () => {
      const breakOff = afterSomeBytes((response) => response.socket.end());
      const { direct, store } = await behindProxy(first(isDownload, breakOff, Infinity), {
        timeout: '200ms',
      });
      await direct.upload('part', noiseFile(MiB));
      await expect(store.get('part')).rejects.toMatchObject(failure('unavailable'));
    });

    test('finishes an upload whose connection broke midway', async () => {
      const breakOff = ({ request, response, forward }) => {
        const body = new PassThrough();
        forward({ body });
        request.on('data', (chunk) =>
          request.socket.bytesRead < MiB ? body.write(chunk) : response.destroy(),
        );
      };
      const { direct, store, requests } = await behindProxy(first(isLargeWrite, breakOff));
      const file = noiseFile(4 * MiB);
      await store.upload('part', file);
      expect(digestOf(await downloaded(direct, 'part'))).toBe(digestOf(file));
      expect(requests.filter(isLargeWrite)).toHaveLength(2);
    });

    test('keeps its own entry when the reply to put-if-absent is lost', async () => {
      const loseReply = ({ forward, response }) => forward({ onReply: () => response.destroy() });
      const { direct, store } = await behindProxy(first(() => true, loseReply));
      expect(await store.putIfAbsent('log/1', bytesOf('mine'))).toBe(false);
      expect(textOf(await direct.get('log/1'))).toBe('mine');
    });

    test('rides out a busy server', async () => {
      const seen = new Set();
      const busyAtFirst = ({ request, response, forward }) => {
        const line = `${request.method} ${request.url}`;
        if (seen.has(line)) return forward();
        seen.add(line);
        request.resume().on('end', () => response.writeHead(503).end());
      };
      const { direct, store } = await behindProxy(busyAtFirst);
      await direct.put('a', bytesOf('rows'));
      const [bytes] = await Promise.all([store.get('a'), store.put('b', bytesOf('b')), store.folders('')]);
      expect([textOf(bytes), textOf(await direct.get('b'))]).toEqual(['rows', 'b']);
    });

    test('stops an upload on abort, closes its connections and leaves the old object', async () => {
      const controller = new AbortController();
      const sockets = [];
      const swallow = ({ request }) => {
        sockets.push(request.resume().socket);
        controller.abort('paused');
      };
      const { direct, store } = await behindProxy(first(isLargeWrite, swallow, Infinity));
      await direct.put('part', bytesOf('old'));
      await expect(store.upload('part', noiseFile(9 * MiB), controller)).rejects.toBe('paused');
      await eventually(() => expect(sockets.filter((socket) => !socket.destroyed)).toHaveLength(0), 20_000);
      expect(readFileSync(await downloaded(direct, 'part'), 'utf8')).toBe('old');
    });

    test('stops a download on abort, and closes its connection', async () => {
      const controller = new AbortController();
      let socket;
      const hang = afterSomeBytes((response) => {
        socket = response.socket;
        setTimeout(() => controller.abort('paused'), 50);
      });
      const { direct, store } = await behindProxy(first(isDownload, hang));
      await direct.upload('part', noiseFile(MiB));
      await expect(store.download('part', newPath(), controller)).rejects.toBe('paused');
      await eventually(() => expect(socket.destroyed).toBe(true), 20_000);
    });
  });
}
