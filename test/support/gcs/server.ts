import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { Refusal, StandInBucket, storedObject } from './objects.ts';
import { requireSignature } from './signed-urls.ts';
import { Uploads } from './uploads.ts';

const rewriteStep = 8 * 2 ** 20;

/** By call, those of its parameters at https://cloud.google.com/storage/docs/json_api/v1/objects that Luge uses. */
const parameters = {
  'GET /b/*/o': 'delimiter maxResults pageToken prefix',
  'GET /b/*/o/*': 'alt generation',
  'DELETE /b/*/o/*': '',
  'POST /b/*/o/*/rewriteTo/b/*/o/*': 'destinationKmsKeyName ifGenerationMatch rewriteToken sourceGeneration',
  'POST /upload/b/*/o': 'ifGenerationMatch kmsKeyName name uploadType',
  'PUT /upload/b/*/o': 'ifGenerationMatch kmsKeyName name uploadType upload_id',
};

/** A stand-in for the objects of Cloud Storage's JSON API. It refuses requests that it does not know. */
export async function startGcs() {
  const buckets = new Map<string, StandInBucket>();
  const uploads = new Uploads();
  const traffic = { bytesServed: 0 };

  function bucket(name) {
    if (!buckets.has(name)) throw new Refusal(404, 'notFound', 'The specified bucket does not exist.');
    return buckets.get(name);
  }

  function download({ bytes, resource }, { range, 'accept-encoding': accepted = '' }) {
    // https://cloud.google.com/storage/docs/transcoding
    if (resource.contentEncoding === 'gzip' && !accepted.includes('gzip')) return { body: gunzipSync(bytes) };
    const [, first, last] = /^bytes=(\d*)-(\d*)$/.exec(range ?? 'bytes=0-');
    // https://cloud.google.com/storage/docs/json_api/v1/status-codes#416_Requested_Range_Not_Satisfiable
    if (range && Number(first) >= bytes.length)
      throw new Refusal(416, 'requestedRangeNotSatisfiable', 'Request range not satisfiable');
    const body = first
      ? bytes.subarray(Number(first), last ? Number(last) + 1 : undefined)
      : bytes.subarray(-last);
    traffic.bytesServed += body.length;
    const headers = {
      'x-goog-hash': `crc32c=${resource.crc32c},md5=${resource.md5Hash}`,
      'x-goog-stored-content-encoding': resource.contentEncoding ?? 'identity',
      ...(resource.contentEncoding && { 'content-encoding': resource.contentEncoding }),
    };
    return { status: range ? 206 : 200, headers, body };
  }

  /** A large object takes several calls, as it does between locations: https://cloud.google.com/storage/docs/json_api/v1/objects/rewrite */
  async function rewrite([from, name, to, newName], query, request) {
    await json(request);
    const { bytes, fields } = bucket(from).find(name, 'get', query.sourceGeneration);
    bucket(to).requireWritable(newName, query.ifGenerationMatch);
    const written = Math.min(Number(query.rewriteToken ?? 0) + rewriteStep, bytes.length);
    const reply = { totalBytesRewritten: String(written), objectSize: String(bytes.length) };
    if (written < bytes.length) return { json: { ...reply, done: false, rewriteToken: String(written) } };
    const copy = { bytes, fields: { ...fields, kmsKeyName: query.destinationKmsKeyName } };
    return { json: { ...reply, done: true, resource: bucket(to).write(newName, copy) } };
  }

  const routes = {
    'GET /b/*/o': ([name], query) => ({ json: bucket(name).list(query) }),
    'GET /b/*/o/*': ([name, key], query, request) => {
      const object = bucket(name).find(key, 'get', query.generation);
      return query.alt === 'media' ? download(object, request.headers) : { json: object.resource };
    },
    'DELETE /b/*/o/*': ([name, key]) => {
      bucket(name).delete(key);
      return { status: 204 };
    },
    'POST /b/*/o/*/rewriteTo/b/*/o/*': rewrite,
    'POST /upload/b/*/o': ([name], query, request) => uploads.start(bucket(name), query, request),
    'PUT /upload/b/*/o': (_, query, request) => uploads.resume(query.upload_id, request),
  };

  function route(request, url: URL) {
    const query = Object.fromEntries(url.searchParams);
    if (query['X-Goog-Signature']) {
      requireSignature(request, url);
      const [, name, key] = /^\/([^/]+)\/(.+)$/.exec(url.pathname);
      return download(bucket(name).find(decodeURIComponent(key), 'get'), request.headers);
    }
    // With STORAGE_EMULATOR_HOST, the SDK leaves "/storage/v1" out.
    const line = `${request.method} ${url.pathname.replace(/^(\/upload)?\/storage\/v1/, '$1')}`;
    for (const [pattern, answer] of Object.entries(routes)) {
      const match = new RegExp(`^${pattern.replaceAll('*', '([^/]+)')}$`).exec(line);
      const isKnown = Object.keys(query).every((name) => parameters[pattern].split(' ').includes(name));
      if (match && isKnown) return answer(match.slice(1).map(decodeURIComponent) as any, query, request);
    }
    throw new Refusal(400, 'invalid', `The stand-in does not know ${request.method} ${request.url}`);
  }

  const server = createServer(async (request, response) => {
    const url = new URL(request.url, 'http://stand-in');
    let reply;
    try {
      reply = await route(request, url);
    } catch (error) {
      const { status = 500, reason, message } = error;
      const details = { error: { code: status, message, errors: [{ message, domain: 'global', reason }] } };
      reply = url.searchParams.get('alt') === 'media' ? { status, body: message } : { status, json: details };
    }
    const body = reply.json ? JSON.stringify(reply.json) : (reply.body ?? '');
    response.writeHead(reply.status ?? 200, {
      'content-type': reply.json ? 'application/json; charset=UTF-8' : 'application/octet-stream',
      'content-length': Buffer.byteLength(body),
      ...reply.headers,
    });
    response.end(body);
  });
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const endpoint = `http://127.0.0.1:${(server.address() as any).port}`;

  return {
    endpoint,
    /** `bytesServed` counts the bytes of objects that clients have downloaded. */
    traffic,
    /** Its `objects` maps names to `{ bytes, resource }`. */
    bucket,
    /** A new, empty bucket, as the settings of a connection. `granted` narrows what may be done in it. */
    createBucket(name = `bucket-${buckets.size + 1}`, granted?: string[]) {
      buckets.set(name, new StandInBucket(name, granted));
      return { type: 'gcs' as const, bucket: name, endpoint };
    },
    /** Writes to a `gs://` URL from inside, as another Google service does. */
    put(url, bytes, fields = {}) {
      const [, name, key] = /^gs:\/\/([^/]+)\/(.+)$/s.exec(url);
      bucket(name).write(key, storedObject(Buffer.from(bytes), fields));
    },
    async stop() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
