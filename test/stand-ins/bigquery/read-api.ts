import { loadPackageDefinition, Server, ServerCredentials } from '@grpc/grpc-js';
import { fromJSON } from '@grpc/proto-loader';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { arrowMessages } from './arrow.ts';
import { asRefusal, refuse } from './refusal.ts';
import { Script } from './script.ts';
import { everyNode, is, parse } from './syntax.ts';
import { translate } from './translate.ts';
import { hour } from './warehouse.ts';

/** The Storage Read API's sessions. Each deals the rows out anew, so an offset means nothing in another. */
export class ReadSessions {
  /** Every request for a session, and for rows. */
  opened = [];
  reads = [];
  rowsServed = 0;
  batchRows = 7;
  /** Called before each batch. A test may wait in it, or throw a Refusal to break the stream. */
  beforeBatch = async (_position) => {};
  private streams = new Map();

  constructor(private warehouse) {}

  async open(request) {
    const { warehouse } = this;
    const { table: name, dataFormat, tableModifiers, readOptions } = request.readSession;
    const number = this.opened.push(request);
    const [project, path] = [request.parent.split('/')[1], name.split('/').filter((_, index) => index % 2)];
    warehouse.iam.require('bigquery.readsessions.create', [project]);
    warehouse.iam.require('bigquery.tables.getData', path);
    if (dataFormat !== 'ARROW') refuse('invalid', 'The stand-in serves rows in Arrow');
    if (request.maxStreamCount > 1000 || request.preferredMinStreamCount > request.maxStreamCount)
      refuse('invalid', 'Invalid stream count');
    const table = warehouse.table(path);
    // Views and external tables, by "Limitations" on the Read API's page.
    if (table.type !== 'TABLE')
      refuse('invalid', 'request failed: non-table entities cannot be read with the storage API');
    // By "Limitations" on the page of change data capture, in the words of PostHog/posthog#63731.
    if (table.awaitsMerge)
      refuse(
        'invalid',
        "request failed: The table has un-applied upsert data that is not fresh enough to meet table's max_staleness.",
      );

    const restriction = parse(readOptions?.rowRestriction || 'TRUE');
    if (everyNode(restriction).some((node) => is(node, 'SELECT', 'COLLATE', 'MAX')))
      refuse('invalid', 'Only simple filters are supported');
    warehouse.requireFilter(
      table,
      everyNode(restriction).map((node) => node.text),
    );
    const time = tableModifiers?.snapshotTime;
    const { relation, fields: all } = time
      ? warehouse.versionAt(table, time.seconds * 1000 + (time.nanos ?? 0) / 1e6)
      : table.history.at(-1);
    const filter = translate(restriction, new Script(warehouse, table.path[0]), all);
    const whole = await warehouse.read(`FROM ${relation} WHERE ${filter} ORDER BY hash(rowid, ${number})`);
    // They come in the table's order, by `selected_fields` in the protocol's stream.proto.
    const selected = readOptions?.selectedFields ?? all.map(({ name }) => name);
    if (selected.some((name) => !all.some((field) => field.name === name)))
      refuse('invalid', 'request failed: The following selected fields do not exist in the table schema');
    const isSelected = (_, index) => selected.includes(all[index].name);
    const [fields, rows] = [all.filter(isSelected), whole.rows.map((row) => row.filter(isSelected))];

    const session = {
      name: `${request.parent}/locations/eu/sessions/${number}`,
      fields,
      expiresAt: warehouse.now() + 6 * hour,
    };
    // An empty table has no streams, as recorded by jjviscomi/bqemulator.
    const count = Math.min(request.maxStreamCount || 10, rows.length);
    const streams = Array.from({ length: count }, (_, index) => ({
      name: `${session.name}/streams/${index}`,
    }));
    streams.forEach((stream, index) =>
      this.streams.set(stream.name, { ...session, rows: rows.filter((_, row) => row % count === index) }),
    );
    return {
      name: session.name,
      expireTime: { seconds: Math.floor(session.expiresAt / 1000) },
      table: name,
      dataFormat,
      estimatedRowCount: rows.length,
      arrowSchema: { serializedSchema: arrowMessages(fields, []).schema },
      estimatedTotalBytesScanned: rows.length * fields.length * 8,
      streams,
    };
  }

  async *read({ readStream, offset = 0 }) {
    this.reads.push({ readStream, offset });
    this.warehouse.iam.require('bigquery.readsessions.getData', [readStream.split('/')[1]]);
    const { fields, rows, expiresAt } =
      this.streams.get(readStream) ?? refuse('notFound', `No stream ${readStream}`);
    if (offset > rows.length) refuse('invalid', `offset ${offset} has not been allocated yet`);
    // The protocol lets a reply hold no rows. As recorded, the first repeats the schema, and a batch's own count is 0.
    for (
      let start = offset, count = 0;
      start < rows.length || count === 0;
      start += count, count = this.batchRows
    ) {
      await this.beforeBatch({ stream: readStream, offset: start });
      if (this.warehouse.now() > expiresAt) {
        refuse(
          'sessionExpired',
          `there was an error operating on '${readStream}': session expired at ${new Date(expiresAt).toISOString()}`,
        );
      }
      const some = rows.slice(start, start + count).map(this.warehouse.roundsFloats ? rounded : (row) => row);
      this.rowsServed += some.length;
      yield count === 0
        ? { stats: {}, arrowSchema: { serializedSchema: arrowMessages(fields, []).schema } }
        : {
            rowCount: some.length,
            arrowRecordBatch: { serializedRecordBatch: arrowMessages(fields, some).batch },
          };
    }
  }
}

/** A fault that no real service is known to have, for `luge check --deep` to find. */
function rounded(row) {
  return row.map((value) => (typeof value === 'number' ? Number(value.toPrecision(15)) : value));
}

/** Serves `open` and `read` over gRPC, by the SDK's own description of the protocol. */
export async function serveReadApi(open, read) {
  const protos = JSON.parse(
    readFileSync('node_modules/@google-cloud/bigquery-storage/build/protos/protos.json', 'utf8'),
  );
  const { google }: any = loadPackageDefinition(fromJSON(protos, { longs: Number, enums: String }));
  const status = (error) => ({ code: asRefusal(error).code, details: error.message });
  const server = new Server();
  server.addService(google.cloud.bigquery.storage.v1.BigQueryRead.service, {
    CreateReadSession: ({ request }, reply) =>
      open(request).then(
        (session) => reply(null, session),
        (error) => reply(status(error)),
      ),
    async ReadRows(call) {
      try {
        const [route = ''] = call.metadata.get('x-goog-request-params');
        if (new URLSearchParams(route).get('read_stream') !== call.request.readStream)
          refuse('invalid', 'No routing header');
        for await (const response of read(call.request)) {
          if (call.cancelled) return;
          if (!call.write(response)) await once(call, 'drain');
        }
        call.end();
      } catch (error) {
        call.emit('error', status(error));
      }
    },
  });
  const port = await promisify(server.bindAsync.bind(server))(
    '127.0.0.1:0',
    ServerCredentials.createInsecure(),
  );
  return { url: `http://127.0.0.1:${port}`, stop: () => server.forceShutdown() };
}
