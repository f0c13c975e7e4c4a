import { suggestSettings } from '../config/suggestions.ts';
import type { Connections } from '../connectors/connections.ts';
import type { ForeignKey } from '../connectors/foreign-key.ts';
import type { ReadPlan, SourceTable } from '../connectors/source.ts';
import { canRise, isNumber, isTime, type Column } from '../core/column.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { withJob } from '../engine/scratch.ts';
import { lastComplete } from '../log/read/last-complete.ts';
import { tablesIn } from '../log/read/read-table.ts';
import { StorePath } from '../log/store-path.ts';
import { tableFolder } from '../log/table-folder.ts';
import type { Share } from '../settings/share.ts';
import { rootOf, sharedTables } from '../settings/shared-table.ts';
import { planner, planRead } from '../sync/plan-read.ts';
import { catalogTies } from './catalog-ties.ts';
import type { Catalog, CatalogColumn, CatalogTable } from './schemas/catalog.ts';

/** A warehouse's catalog is slow to read, and may be billed. */
const keptFor = 300_000;

interface CachedCatalog {
  readonly at: number;
  readonly tables: Promise<SourceTable[]>;
  /** Read only for a share with tenants. */
  keys?: readonly ForeignKey[];
}

/** What the shares' sources hold. */
export class Catalogs {
  private readonly cache = new Map<string, CachedCatalog>();

  constructor(private readonly connections: Connections) {}

  async describe(share: Share, isRefresh: boolean): Promise<Catalog> {
    if (share.store === undefined)
      return { readAt: new Date().toISOString(), methods: [], tables: await this.received(share) };
    const { methods } = await this.connections.open('source', share.source);
    const cached = this.read(share.source, isRefresh ? 0 : keptFor);
    const tables = await cached.tables;
    const { tenantColumn } = share;
    const ties =
      tenantColumn === undefined
        ? []
        : catalogTies(share, tenantColumn, tables, await this.keysOf(share.source, cached));
    return {
      readAt: new Date(cached.at).toISOString(),
      methods,
      tables: tables.map((table, index) => ({
        names: table.names,
        kind: table.kind,
        columns: table.columns.map(describeColumn),
        suggestions: suggestSettings(table),
        ties: ties[index],
        bytes: table.bytes,
        problem: table.problem && this.connections.redact(table.problem),
      })),
    };
  }

  /** How these tables would be read. Throws what their next sync would, if their settings do not match the source. */
  async plan(share: Share, names: readonly string[]): Promise<ReadPlan[]> {
    if (share.store === undefined || names.length === 0) return [];
    const source = await this.connections.open('source', share.source);
    const tables = sharedTables(share, names);
    const known = (await this.cache.get(share.source)?.tables.catch(() => undefined)) ?? [];
    try {
      return tables.map((table) => planRead(source, known, table));
    } catch {
      // The source has the last word, as it may have changed since it was read.
      return tables.map(await withJob({}, (job) => planner(source, tables, job)));
    }
  }

  private read(name: string, maxAge: number): CachedCatalog {
    const kept = this.cache.get(name);
    if (kept && Date.now() - kept.at < maxAge) return kept;
    const tables = this.connections.open('source', name).then((source) => source.catalog());
    const cached = { at: Date.now(), tables };
    this.cache.set(name, cached);
    tables.catch(() => this.cache.delete(name));
    return cached;
  }

  private async keysOf(name: string, cached: CachedCatalog): Promise<readonly ForeignKey[]> {
    const source = await this.connections.open('source', name);
    const readable = (await cached.tables).filter(({ problem }) => !problem);
    return (cached.keys ??= (await source.foreignKeys?.(readable)) ?? []);
  }

  private async received(share: Share): Promise<CatalogTable[]> {
    const root = new StorePath(await this.connections.open('store', share.source), rootOf(share));
    const names = await tablesIn(root);
    return mapConcurrently(names, 16, async (name) => {
      const { columns = [], key = [], method } = (await lastComplete(tableFolder(root, name)))?.shape ?? {};
      // The method is the sender's to choose.
      const suggestions = { ...suggestSettings({ columns, primaryKey: key }), method: undefined };
      return { names: [name], kind: 'folder', columns: columns.map(describeColumn), suggestions, method };
    });
  }
}

/** A text flag needs `deleteValues`, which only the file can give. */
function describeColumn({ name, type, sourceType }: Column): CatalogColumn {
  const isFlag = type.kind === 'boolean' || isNumber(type) || isTime(type);
  return {
    name,
    type: sourceType,
    suits: [
      'key',
      ...(canRise(type) ? (['cursor'] as const) : []),
      ...(isFlag ? (['deleteFlag'] as const) : []),
    ],
  };
}
