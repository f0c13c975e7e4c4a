import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { mapConcurrently } from '../../core/concurrency.ts';
import type { LakeCommit } from '../../destinations/lake/lake-version.ts';
import { FileLists } from '../../sharing/file-lists.ts';
import { ServedTable } from '../../sharing/served-table.ts';
import { bearerToken } from '../access.ts';
import { fileSigner } from './file-urls.ts';
import type { Gate } from './gate.ts';
import { tableNamed } from './names.ts';
import { notFound, Refusal } from './refusal.ts';
import { addToLog } from './request-log.ts';
import { responseFormat, type ResponseFormat } from './response-formats.ts';
import { chosenFiles, chosenVersion, namesVersion, tableQuery, versionChoice } from './table-query.ts';
import { jsonLine, parseInput, time } from './wire.ts';

const path = '/shares/:share/schemas/:schema/tables/:table';
const capabilities = 'delta-sharing-capabilities';
const sinceChoice = z.object({ startingTimestamp: time.optional() });
const idScheme = z.object({
  fileidhash: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['parquet', 'delta']))
    .optional(),
});

export function addTableRoutes(api: FastifyInstance, gate: Gate, endpoint: () => string): void {
  const lists = new FileLists();

  async function open(request: FastifyRequest): Promise<ServedTable> {
    const recipient = gate.recipientOf(request);
    const table = await ServedTable.open(recipient, await tableNamed(request, recipient, nameIn(request)));
    if (!table) throw notFound();
    return table;
  }

  async function sendVersion(request: FastifyRequest, reply: FastifyReply): Promise<void> {
    const { startingTimestamp: since } = parseInput(sinceChoice, request.query);
    const table = await open(request);
    await withVersion(reply, since === undefined ? table.latest : await table.firstSince(since)).send();
  }

  api.head(path, sendVersion);
  api.get(`${path}/version`, sendVersion);

  api.get(`${path}/metadata`, async (request, reply) => {
    const query = parseInput(versionChoice, request.query);
    const commit = await chosenVersion(await open(request), query);
    const format = formatFor(request, commit);
    return sendLines(
      reply,
      commit,
      format,
      format.table(namesVersion(query) ? { version: commit.version } : {}),
    );
  });

  api.post(`${path}/query`, async (request, reply) => {
    const query = parseInput(tableQuery, request.body);
    // Each file has one id under either scheme.
    reply.headers(parseInput(idScheme, request.headers));
    const table = await open(request);
    if (typeof query.startingVersion === 'number') throw noChanges();
    const commit = await chosenVersion(table, query);
    const format = formatFor(request, commit);
    const all = await lists.of(table.root, commit);
    const { files, end } = chosenFiles(all, commit, query);

    const recipient = gate.recipientOf(request);
    const sign = fileSigner(recipient, bearerToken(request.headers), nameIn(request), table.root, endpoint());
    const urls = await mapConcurrently(files, 16, (file) => sign(file.path));
    const stamp = namesVersion(query) ? { version: commit.version, timestamp: commit.position.at } : {};
    const size = all.reduce((sum, { bytes }) => sum + bytes, 0);
    const minUrlExpirationTimestamp = urls.reduce<number | undefined>(
      (first, { expiresAt }) => Math.min(first ?? Infinity, expiresAt),
      undefined,
    );
    addToLog(request, { files: files.length });
    return sendLines(reply, commit, format, [
      ...format.table({ version: stamp.version, size, numFiles: all.length }),
      ...files.map((file, index) => format.file(file, urls[index]!, stamp)),
      ...(end ? [{ endStreamAction: { ...end, minUrlExpirationTimestamp } }] : []),
    ]);
  });

  api.get(`${path}/changes`, async (request) => {
    await open(request);
    throw noChanges();
  });
}

function nameIn({ params }: FastifyRequest): string {
  return (params as { table: string }).table;
}

function formatFor({ headers }: FastifyRequest, { position }: LakeCommit): ResponseFormat {
  return responseFormat(String(headers[capabilities] ?? ''), position);
}

function withVersion(reply: FastifyReply, { version }: LakeCommit): FastifyReply {
  addToLog(reply.request, { version });
  return reply.header('delta-table-version', version);
}

function sendLines(
  reply: FastifyReply,
  commit: LakeCommit,
  format: ResponseFormat,
  lines: object[],
): FastifyReply {
  return withVersion(reply, commit)
    .header(capabilities, `responseformat=${format.name}`)
    .type('application/x-ndjson; charset=utf-8')
    .send(lines.map((line) => `${jsonLine(line)}\n`).join(''));
}

function noChanges(): Refusal {
  return new Refusal(
    'UNSUPPORTED_OPERATION',
    'This table has no change data feed, and cannot be streamed. Read it whole, at any version that is kept.',
  );
}
