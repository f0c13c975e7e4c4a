import { v1, type protos } from '@google-cloud/bigquery-storage';
import { credentials, Metadata, type ClientReadableStream } from '@grpc/grpc-js';
import type { AuthClient } from 'google-auth-library';
import { requireWithinLimit } from './cost.ts';
import { unless } from './errors.ts';
import { backOff, persist } from './persist.ts';
import { rowFilter, type Rows } from './queries.ts';
import type { BigQuerySettings } from './settings.ts';
import { identifier } from './sql.ts';
import { holdsType } from './types.ts';

type Response = protos.google.cloud.bigquery.storage.v1.IReadRowsResponse;
type ClientOptions = NonNullable<ConstructorParameters<typeof v1.BigQueryReadClient>[0]>;

interface Stub {
  readRows(
    request: { readStream: string; offset: number },
    headers: Metadata,
  ): ClientReadableStream<Response>;
}

/** What the service allows in one session. */
const mostStreams = 1000;

/** One snapshot of some rows, split into streams that must all be read. */
export type Session = {
  /** An Arrow message, in base64. */
  readonly schema: string;
  /** How many rows have been read of each stream that has not ended. An empty table has no streams. */
  readonly offsets: Readonly<Record<string, number>>;
  /** In epoch milliseconds. */
  readonly expiresAt: number;
  readonly bytesScanned: number;
};

export interface Batch {
  readonly rows: number;
  /** An Arrow message. */
  readonly bytes: Uint8Array;
}

/** Without it, picoseconds are cut to microseconds. */
const everyDigit = { picosTimestampPrecision: 'TIMESTAMP_PRECISION_PICOS' } as const;

/** The Storage Read API. */
export class ReadApi {
  private readonly client: v1.BigQueryReadClient;

  constructor(
    private readonly settings: BigQuerySettings,
    authClient: AuthClient,
  ) {
    this.client = new v1.BigQueryReadClient({
      projectId: settings.project,
      // The SDK brings its own copy of the library, whose classes differ in private members only.
      authClient: authClient as unknown as ClientOptions['authClient'],
      ...(settings.readEndpoint && address(new URL(settings.readEndpoint))),
      // Otherwise a stream on a connection that died in silence would wait for ever.
      'grpc.keepalive_time_ms': 60_000,
    });
  }

  /** Costs nothing until its streams are read. */
  async open(rows: Rows, signal: AbortSignal, workers = 1): Promise<Session> {
    const { table, instant } = rows;
    const [project, dataset, name] = table.path;
    const streams = Math.min(this.settings.streams * workers, mostStreams);
    const request = {
      parent: `projects/${this.settings.project}`,
      maxStreamCount: streams,
      preferredMinStreamCount: streams,
      readSession: {
        table: `projects/${project}/datasets/${dataset}/tables/${name}`,
        dataFormat: 'ARROW' as const,
        tableModifiers: instant ? { snapshotTime: timestamp(instant) } : undefined,
        readOptions: {
          selectedFields: table.isPartial ? table.fields.map(({ name = '' }) => name) : undefined,
          rowRestriction: rowFilter(rows, identifier),
          arrowSerializationOptions: table.fields.some((field) => holdsType(field, 'TIMESTAMP(12)'))
            ? everyDigit
            : undefined,
        },
      },
    };
    const [session] = await persist(async () => {
      await this.stub();
      return this.client.createReadSession(request, { retry: null });
    }, signal);
    const bytesScanned = Number(session.estimatedTotalBytesScanned ?? 0);
    requireWithinLimit(table, bytesScanned, this.settings);
    return {
      schema: Buffer.from(session.arrowSchema?.serializedSchema ?? '').toString('base64'),
      offsets: Object.fromEntries((session.streams ?? []).map((stream) => [stream.name ?? '', 0])),
      expiresAt: Number(session.expireTime?.seconds ?? 0) * 1000,
      bytesScanned,
    };
  }

  /**
   * A stream's batches from an offset, going on after a break. It uses the bare gRPC call: the SDK's reader
   * crashes the process on a break, and its stream wrappers each buffer 16 batches or more.
   */
  async *read(stream: string, from: number, signal: AbortSignal): AsyncGenerator<Batch, void> {
    const headers = new Metadata();
    headers.set('x-goog-request-params', `read_stream=${encodeURIComponent(stream)}`);
    const stub = await persist(() => this.stub(), signal);
    for (let offset = from, failures = 0; ;) {
      signal.throwIfAborted();
      const call = stub.readRows({ readStream: stream, offset }, headers).on('error', () => {});
      const cancel = (): void => call.cancel();
      signal.addEventListener('abort', cancel);
      try {
        for await (const { rowCount, arrowRecordBatch } of call as AsyncIterable<Response>) {
          const rows = Number(rowCount ?? 0);
          if (rows === 0) continue;
          offset += rows;
          failures = 0;
          yield { rows, bytes: arrowRecordBatch?.serializedRecordBatch as Uint8Array };
        }
        return;
      } catch (error) {
        await backOff(error, ++failures, signal);
      } finally {
        signal.removeEventListener('abort', cancel);
        cancel();
      }
    }
  }

  /** Asks the service, as the worker's clock may differ from its own. */
  async isOpen(session: Session, signal: AbortSignal): Promise<boolean> {
    const [unread] = Object.entries(session.offsets);
    if (!unread) return true;
    const batches = this.read(...unread, signal);
    const first = await batches.next().catch(unless('sessionExpired', 'notFound', 'invalid'));
    await batches.return();
    return first !== undefined;
  }

  close(): Promise<void> {
    return this.client.close().catch(() => {});
  }

  /** Awaited before every call: left to the SDK's methods, its failure is an unhandled rejection. */
  private async stub(): Promise<Stub> {
    return (await this.client.initialize()) as unknown as Stub;
  }
}

function address({ protocol, hostname, port }: URL): ClientOptions {
  return protocol === 'http:'
    ? { apiEndpoint: hostname, port: Number(port || 80), sslCreds: credentials.createInsecure() }
    : { apiEndpoint: hostname, port: Number(port || 443) };
}

function timestamp(instant: string): { seconds: number; nanos: number } {
  const milliseconds = Date.parse(instant);
  return { seconds: Math.floor(milliseconds / 1000), nanos: (milliseconds % 1000) * 1e6 };
}
