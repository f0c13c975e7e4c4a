// An erasure's record in the share's store. Its keys are there and nowhere else, and go once it has ended.
import { randomUUID } from 'node:crypto';
import type { Connections } from '../connectors/connections.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import type { ErasedPlace, ErasureReceipt, ErasureStage } from '../core/erasure.ts';
import { LugeError } from '../core/errors.ts';
import type { Job } from '../core/job.ts';
import type { Engine } from '../engine/engine.ts';
import { readParquet } from '../engine/sql.ts';
import { writeParquet } from '../engine/write-parquet.ts';
import { logFolder } from '../log/layout.ts';
import { StorePath } from '../log/store-path.ts';
import { fetchWorkingFile, workingName } from '../log/working-files.ts';
import type { ShareHome } from '../recipients/recipients-folder.ts';
import { rootOf } from '../settings/shared-table.ts';
import { digest } from '../system/digest.ts';
import type { Selection } from './selection.ts';
import type { ValueSet } from './value-set.ts';

export interface ErasureRequest {
  readonly askedAt: string;
  readonly selection: Selection;
}

/** By table, parents first: the values that tell the rows which are to go. */
export type ErasurePlan = ReadonlyMap<string, readonly ValueSet[]>;

type StoredPlan = readonly (readonly [table: string, sets: readonly ValueSet[]])[];

export class Erasure {
  private constructor(
    readonly id: string,
    private readonly folder: StorePath,
  ) {}

  static async open(connections: Connections, share: ShareHome, id: string): Promise<Erasure> {
    return new Erasure(id, (await erasuresOf(connections, share)).at(id));
  }

  /** The id is random, as a digest would confirm a guess at the key. */
  static async create(connections: Connections, share: ShareHome, selection: Selection): Promise<Erasure> {
    const erasure = await Erasure.open(connections, share, randomUUID());
    const request: ErasureRequest = { askedAt: new Date().toISOString(), selection };
    await erasure.work('request.json').writeJson(request);
    return erasure;
  }

  static async unfinished(
    connections: Connections,
    share: ShareHome,
  ): Promise<{ erasure: Erasure; request: ErasureRequest }[]> {
    const root = await erasuresOf(connections, share);
    const found = await mapConcurrently(await root.store.folders(root.path), 8, async (id) => {
      const erasure = new Erasure(id, root.at(id));
      const request = await erasure.findRequest();
      return request ? { erasure, request } : [];
    });
    return found.flat();
  }

  async request(): Promise<ErasureRequest> {
    const request = await this.findRequest();
    if (request) return request;
    throw new LugeError(
      'not-found',
      `${this.folder.url} holds no unfinished erasure.`,
      'Run "luge erase" again.',
    );
  }

  /** Undefined once it has ended. */
  async stage(): Promise<ErasureStage | undefined> {
    if (!(await this.findRequest())) return undefined;
    if (await this.work('cleared.json').readJson()) return 'cleared';
    return (await this.work('plan.json').readJson()) ? 'planned' : 'asked';
  }

  async savePlan(engine: Engine, plan: ErasurePlan): Promise<void> {
    const stored: StoredPlan = await mapConcurrently([...plan], 1, async ([table, sets]) => [
      table,
      await mapConcurrently(sets, 1, async (set) => ({
        ...set,
        values: await this.upload(engine, set.values),
      })),
    ]);
    await this.work('plan.json').createJson(stored);
  }

  /** Its queries read files in the job's scratch folder, so any engine can run them. */
  async plan(job: Job, only?: string): Promise<ErasurePlan> {
    const stored = (await this.work('plan.json').readJson<StoredPlan>()) ?? [];
    const fetch = async (set: ValueSet): Promise<ValueSet> => ({
      ...set,
      values: `SELECT * FROM ${readParquet([await fetchWorkingFile(this.work(set.values), job)])}`,
    });
    const wanted = stored.filter(([table]) => (only ?? table) === table);
    return new Map(
      await mapConcurrently(
        wanted,
        4,
        async ([table, sets]) => [table, await mapConcurrently(sets, 1, fetch)] as const,
      ),
    );
  }

  /** Call it before deleting, so that a second try, which finds nothing, still has the count. */
  async noteFound(found: ErasedPlace): Promise<void> {
    const { table, destination, place } = found;
    await this.work('found', digest([table, destination, place])).createJson(found);
  }

  async found(): Promise<ErasedPlace[]> {
    const folder = this.work('found');
    const found = await mapConcurrently(await folder.list(), 16, ({ path }) =>
      folder.at(path).readJson<ErasedPlace>(),
    );
    const order = ({ destination = '', table, place }: ErasedPlace): string =>
      `${destination}\0${table}\0${place}`;
    return found.flatMap((place) => place ?? []).sort((a, b) => (order(a) < order(b) ? -1 : 1));
  }

  /** `version` is the first of the table's that has none of the rows, or 0 if none ever had one. */
  noteClean(table: string, version: number): Promise<void> {
    return this.work('clean', digest(table)).writeJson({ version });
  }

  async cleanFrom(table: string): Promise<number | undefined> {
    return (await this.work('clean', digest(table)).readJson<{ version: number }>())?.version;
  }

  noteCleared(): Promise<void> {
    return this.work('cleared.json').writeJson({});
  }

  receipt(): Promise<ErasureReceipt | undefined> {
    return this.receiptPlace.readJson();
  }

  get receiptPlace(): StorePath {
    return this.folder.at('receipt.json');
  }

  /** The request goes first, so that no later try works from part of the plan. Repeat it if it is cut off. */
  async end(): Promise<void> {
    await this.work().delete(['request.json']);
    await this.work().empty();
  }

  private findRequest(): Promise<ErasureRequest | undefined> {
    return this.work('request.json').readJson();
  }

  private async upload(engine: Engine, rows: string): Promise<string> {
    const { file } = (await writeParquet(engine, rows))[0]!;
    const name = await workingName('values', file);
    await this.folder.store.upload(this.work(name).path, file, { signal: engine.job.signal });
    return name;
  }

  private work(...parts: string[]): StorePath {
    return this.folder.at('work', ...parts);
  }
}

/** No table's name starts with a dot. */
async function erasuresOf(connections: Connections, share: ShareHome): Promise<StorePath> {
  const store = await connections.open('store', share.store!);
  return new StorePath(store, rootOf(share)).at(logFolder, '.erasures', share.name);
}
