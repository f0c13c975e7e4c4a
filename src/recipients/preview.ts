import { join } from 'node:path';
import type { Connections } from '../connectors/connections.ts';
import { typeName } from '../core/column.ts';
import { toFailure, type Failure } from '../core/errors.ts';
import type { Job } from '../core/job.ts';
import { methods } from '../core/method.ts';
import { DestinationFilter } from '../destinations/filter/destination-filter.ts';
import { wholeFolder } from '../destinations/followed-folder.ts';
import { Engine } from '../engine/engine.ts';
import { withJob } from '../engine/scratch.ts';
import { identifier, literal } from '../engine/sql.ts';
import type { Manifest } from '../log/manifest.ts';
import { stateAt } from '../log/read/delivered-rows.ts';
import { lastComplete } from '../log/read/last-complete.ts';
import { StorePath } from '../log/store-path.ts';
import { tableFolder, type TableFolder } from '../log/table-folder.ts';
import { contentSettingsOf } from '../settings/content-settings.ts';
import { deliveredName, receives } from '../settings/destination.ts';
import { includesName } from '../settings/filter.ts';
import type { Share } from '../settings/share.ts';
import { sharedTable, type Destination, type SharedTable } from '../settings/shared-table.ts';
import { ancestorsOf, tenantsIn } from '../settings/tenancy.ts';
import { LocalStore } from '../stores/local/local-store.ts';
import { refuseRenamedIn } from '../sync/left-out-columns.ts';
import { planner } from '../sync/plan-read.ts';
import { runSync } from '../sync/sync-table.ts';
import { digest } from '../system/digest.ts';
import { ownedRows } from '../tenants/owned-rows.ts';
import { tenancyPlan } from '../tenants/tenancy-plan.ts';

/** What a destination would get of one table, under the name that it would see. */
export type TablePreview = { readonly name: string } & (PreviewedRows | { readonly failure: Failure });

interface PreviewedRows {
  readonly rows: number;
  readonly columns: readonly { readonly name: string; readonly type: string; readonly masked: boolean }[];
  readonly heldBack: readonly string[];
  /** The first few, each value as text, cut short if it is long. */
  readonly sample: readonly (readonly (string | null)[])[];
  /** The time of the share's delivery that was read. Absent where the source was read. */
  readonly deliveredAt?: string;
  readonly failure?: undefined;
}

interface ReadTable {
  readonly folder: TableFolder;
  readonly head: Manifest;
  readonly isDelivered: boolean;
}

const longestValue = 200;

/** Works out what a destination would get, by the rules that delivering goes by. It writes only to scratch. */
export async function previewDestination(
  connections: Connections,
  share: Share,
  destination: Destination,
  sampleRows: number,
  job: Job,
  wanted = Object.keys(share.tables),
): Promise<TablePreview[]> {
  const tables = new Map<string, ReadTable>();
  async function preview(engine: Engine, name: string): Promise<PreviewedRows> {
    const table = sharedTable(share, name);
    const tenant = table.everyTenant ? undefined : destination.tenant;
    const needed = tenant === undefined ? [name] : [name, ...ancestorsOf(share, name)];
    const states = new Map<string, string>();
    for (const each of needed) {
      const read = tables.get(each) ?? (await readTable(connections, sharedTable(share, each), job));
      tables.set(each, read);
      states.set(each, await stateAt(engine, read.folder, read.head));
    }
    const owned = (each: string): string =>
      ownedRows(
        states.get(each)!,
        tenancyPlan(share, each, (of) => tables.get(of)!.head.shape),
        owned,
      );
    const theirs =
      tenant === undefined
        ? states.get(name)!
        : `SELECT * EXCLUDE (_luge_tenant) FROM (${owned(name)}) WHERE _luge_tenant IN (${tenantsIn(tenant).map(literal).join(', ')})`;

    const { head, isDelivered } = tables.get(name)!;
    const filter = await DestinationFilter.open(connections, table, destination, () =>
      Promise.resolve(undefined),
    );
    const rows = await filter.applyTo(engine, theirs, head.shape);
    const { columns } = filter.shape(head.shape);
    const texts = columns.map((column) => `left(${identifier(column.name)}::VARCHAR, ${longestValue})`);
    const sample = await engine.all<{ texts: (string | null)[] }>(
      `SELECT [${texts.join(', ')}] AS texts FROM (FROM (${rows}) LIMIT ${sampleRows})`,
    );
    return {
      rows: await engine.count(rows),
      columns: columns.map(({ name, type }) => ({
        name,
        type: typeName(type),
        masked: includesName(filter.settings.mask, name),
      })),
      heldBack: filter.heldBack(head.shape),
      sample: sample.map(({ texts }) => texts),
      deliveredAt: isDelivered ? head.committedAt : undefined,
    };
  }

  const previews: TablePreview[] = [];
  for (const name of wanted.filter((table) => receives(destination, table, share))) {
    const result = await withJob({ ...job, parent: job.scratch }, (own) =>
      Engine.use(own, (engine) => preview(engine, name)),
    ).catch((error: unknown) => {
      job.signal.throwIfAborted();
      const failure = toFailure(error);
      return { failure: { ...failure, message: connections.redact(failure.message) } };
    });
    previews.push({ name: deliveredName(destination, name), ...result });
  }
  return previews;
}

/** From the share's folder if that was delivered under these settings, and otherwise from the source. */
async function readTable(connections: Connections, table: SharedTable, job: Job): Promise<ReadTable> {
  const own = await wholeFolder(connections, table);
  const head = await lastComplete(own);
  if (head && (table.received || head.shape.settings === digest(contentSettingsOf(table))))
    return { folder: own, head, isDelivered: true };

  // No method that would have the source keep track of this read.
  const plain = { ...table, method: methods[table.method].keyed ? ('diff' as const) : ('full' as const) };
  const source = await connections.open('source', table.source);
  const folder = tableFolder(new StorePath(new LocalStore(join(job.scratch, 'preview')), ''), table.name);
  const plan = (await planner(source, [plain], job))(plain);
  refuseRenamedIn(plan, head);
  await runSync({ source, address: connections.address(table.source), plan, folder }, job);
  return { folder, head: (await lastComplete(folder))!, isDelivered: false };
}
