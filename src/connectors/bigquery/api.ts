import {
  BigQuery,
  type DatasetResource,
  type JobMetadata,
  type TableField,
  type TableMetadata,
} from '@google-cloud/bigquery';
import type { AuthClient } from 'google-auth-library';
import { createReadStream } from 'node:fs';
import { Readable } from 'node:stream';
import { unlessAborted } from '../../system/unless-aborted.ts';
import { persist } from './persist.ts';
import type { BigQuerySettings } from './settings.ts';

export type TablePath = readonly [project: string, dataset: string, table: string];

export interface TableReference {
  readonly projectId?: string;
  readonly datasetId?: string;
  readonly tableId?: string;
}

/** What `tables.get` says of a table or view. */
export interface Table extends Omit<TableMetadata, 'schema'> {
  readonly path: TablePath;
  readonly fields: readonly TableField[];
  /** Set where `fields` are only those that the table's settings select. */
  readonly isPartial?: boolean;
  /** Of a view: what a dry run of all its rows gave. */
  readonly planned?: JobMetadata['statistics'];
}

export type Dataset = DatasetResource;

type Request = Parameters<BigQuery['request']>[0];

export interface Call {
  readonly method?: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  /** The segments after `projects/`. */
  readonly path: readonly string[];
  readonly query?: Readonly<Record<string, string | number | undefined>>;
  readonly body?: object;
  readonly signal?: AbortSignal;
}

export function pathOf({ projectId = '', datasetId = '', tableId = '' }: TableReference): TablePath {
  return [projectId, datasetId, tableId];
}

export function referenceOf([projectId, datasetId, tableId]: TablePath): TableReference {
  return { projectId, datasetId, tableId };
}

/** The REST API, below the SDK's conveniences: those round 64-bit integers, and leave names in URLs unescaped. */
export class Api {
  private readonly sdk: BigQuery;

  constructor(
    readonly settings: BigQuerySettings,
    authClient: AuthClient,
  ) {
    const { project: projectId, endpoint: apiEndpoint } = settings;
    this.sdk = new BigQuery({ projectId, apiEndpoint, authClient, autoRetry: false, userAgent: 'luge' });
  }

  call<Reply>({ method = 'GET', path, query = {}, body, signal }: Call): Promise<Reply> {
    const [projectId, ...rest] = path.map(encodeURIComponent);
    const qs = Object.fromEntries(Object.entries(query).filter(([, value]) => value !== undefined));
    return persist(() => this.send({ method, projectId, uri: `/${rest.join('/')}`, qs, json: body }), signal);
  }

  /** Inserts a load job, with its file. */
  upload<Reply>(job: object, file: string, signal: AbortSignal): Promise<Reply> {
    const uri = `${this.sdk.apiEndpoint}/upload/bigquery/v2/projects/${encodeURIComponent(this.settings.project)}/jobs`;
    const parts = (): unknown => [
      { 'Content-Type': 'application/json', body: JSON.stringify(job) },
      { 'Content-Type': 'application/octet-stream', body: Readable.from(bytesOf(file, signal)) },
    ];
    const request = { method: 'POST', uri, qs: { uploadType: 'multipart' } };

    return persist(() => this.send({ ...request, multipart: parts() as Request['multipart'] }, 60), signal);
  }

  /** A page may be empty and still have a next. */
  async pages<Page>(call: Call): Promise<Page[]> {
    const pages: Page[] = [];
    let pageToken: string | undefined;
    do {
      const page = await this.call<Page & { nextPageToken?: string; pageToken?: string }>({
        ...call,
        query: { ...call.query, maxResults: 1000, pageToken },
      });
      pages.push(page);
      pageToken = page.nextPageToken ?? page.pageToken;
    } while (pageToken);
    return pages;
  }

  async datasets(project: string): Promise<string[]> {
    type Page = { datasets?: { datasetReference: { datasetId: string } }[] };
    const pages = await this.pages<Page>({ path: [project, 'datasets'] });
    return pages.flatMap((page) => page.datasets ?? []).map((entry) => entry.datasetReference.datasetId);
  }

  async tables(project: string, dataset: string): Promise<TablePath[]> {
    type Page = { tables?: { tableReference: TableReference }[] };
    const pages = await this.pages<Page>({ path: [project, 'datasets', dataset, 'tables'] });
    return pages.flatMap((page) => page.tables ?? []).map((entry) => pathOf(entry.tableReference));
  }

  async table(path: readonly string[], signal?: AbortSignal): Promise<Table> {
    type Reply = TableMetadata & { schema?: { fields?: TableField[] } };
    const { schema, ...table } = await this.call<Reply>({ path: resource(path), signal });
    return { ...table, path: pathOf(table.tableReference ?? {}), fields: schema?.fields ?? [] };
  }

  async deleteTable(path: TablePath, signal: AbortSignal): Promise<void> {
    await this.call({ method: 'DELETE', path: resource(path), signal });
  }

  async setClustering(path: TablePath, fields: readonly string[], signal: AbortSignal): Promise<void> {
    const body = { clustering: fields.length > 0 ? { fields } : null };
    await this.call({ method: 'PATCH', path: resource(path), body, signal });
  }

  dataset([project, dataset]: readonly [string, string], signal: AbortSignal): Promise<Dataset> {
    return this.call({ path: [project, 'datasets', dataset], signal });
  }

  /** The SDK passes its own timeout to a library that ignores it. */
  private send<Reply>(request: Request, minutes = 2): Promise<Reply> {
    const replied = new Promise<Reply>((resolve, reject) => {
      this.sdk.request(request, (error, reply) => (error ? reject(error) : resolve(reply as Reply)));
    });
    return unlessAborted(replied, AbortSignal.timeout(minutes * 60_000));
  }
}

/** The SDK can neither abort an upload nor hear of a failed read. Both end it early, and a cut Parquet file fails its job. */
async function* bytesOf(file: string, signal: AbortSignal): AsyncGenerator<Buffer> {
  try {
    yield* createReadStream(file, { signal, highWaterMark: 2 ** 20 });
  } catch {
    return;
  }
}

function resource([project = '', dataset = '', table = '']: readonly string[]): string[] {
  return [project, 'datasets', dataset, 'tables', table];
}
