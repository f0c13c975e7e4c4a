import { randomUUID } from 'node:crypto';
import { mapConcurrently } from '../core/concurrency.ts';
import type { Job } from '../core/job.ts';
import { fileColumns, methods } from '../core/method.ts';
import { deliveryDigest, findDelivery } from '../destinations/delivery-digest.ts';
import { Engine } from '../engine/engine.ts';
import { noRows } from '../engine/sql.ts';
import { unlessDamaged } from '../log/damage.ts';
import { incrementsBetween } from '../log/log-range.ts';
import type { Manifest, SplitMark } from '../log/manifest.ts';
import { changedRows, stateAt } from '../log/read/delivered-rows.ts';
import { sourceOf } from '../log/source-address.ts';
import type { TableFolder } from '../log/table-folder.ts';
import { tenantFolder } from '../log/tenant-folder.ts';
import type { SharedTable } from '../settings/shared-table.ts';
import { digest } from '../system/digest.ts';
import { dealCompaction, dealIncrement, dealState, renewing, type Deal } from './deal.ts';
import { ownedRows } from './owned-rows.ts';
import { differing, splitIncrements, type SplitChanges, type SplitInput } from './split-changes.ts';
import type { TenancyPlan } from './tenancy-plan.ts';
import { TenantFolders, type TenantsByFolder } from './tenant-folders.ts';
import { TenantIndex } from './tenant-index.ts';

/** How far a table has been split among its tenants. It is committed before any folder is written. */
export interface Split extends SplitMark {
  /** Tells it from another of the same number. */
  readonly attempt: string;
  /** The share's delivery that it reached, as a `deliveryDigest`, and where that lies. */
  readonly followed: string;
  readonly log: string;
  readonly entry: number;
  readonly version?: number;
  /** The name of its `TenantIndex`. */
  readonly index: string;
  /** Digests: of what the index means, of the parents' indexes, and of what every folder's log must say. */
  readonly indexing: string;
  readonly parents: string;
  readonly form: string;
  /** The share's version when the folders were last compacted, or began anew. They keep no row from before it. */
  readonly compactedAt?: number;
  /** The folders that may not have taken it yet. */
  readonly pending?: 'all' | readonly string[];
}

/** A table at the entry of its log that is split. */
export interface TableAtEntry {
  readonly whole: TableFolder;
  readonly to: Manifest;
  readonly plan: TenancyPlan;
}

export interface SplitTask extends TableAtEntry {
  readonly table: SharedTable;
  readonly parents: ReadonlyMap<string, TableAtEntry & { readonly split: Split }>;
  readonly before?: Split;
  /** Whether to work the index out afresh, from the table's files. */
  readonly distrustsIndex: boolean;
  readonly folders: TenantsByFolder;
  /** The folders that earlier splits are not known to have kept up, such as a new tenant's. */
  readonly unchecked: readonly string[];
  /** Records a split in place of `before`, and throws if another has done so. It can be repeated. */
  readonly commit: (split: Split) => Promise<void>;
}

const foldersAtOnce = 8;

/**
 * Brings a table's tenant folders up to an entry of its log, and gives those that changed. Only they are touched.
 * It can be cut off, and can run beside itself.
 */
export function splitTable(task: SplitTask, job: Job): Promise<{ split: Split; changed: string[] }> {
  return Engine.use(job, async (engine) => {
    const { table, whole, to, plan, before } = task;
    const index = new TenantIndex(engine, whole, to.shape, plan);
    const folders = new TenantFolders(engine, task.folders);
    const input = { engine, shape: to.shape, index, folders, own: await ownerRule(engine, task) };
    let state: Promise<string> | undefined;
    const allRows = (): Promise<string> => (state ??= stateAt(engine, whole, to));

    const next = nextSplit(task);
    const found = await findChanges(input, task, next, allRows);
    const increments =
      found.increments === undefined
        ? undefined
        : await folders.sort(found.increments, fileColumns(to.shape));
    const doubtful = new Set(before?.pending === 'all' ? folders.ids : before?.pending);
    const concernsAll = before?.form !== next.form || before.renewal !== next.renewal;
    const toCompare = new Set(
      [...found.toCompare, ...doubtful, ...task.unchecked].filter((id) => task.folders.has(id)),
    );
    const toExtend = (concernsAll ? folders.ids : (increments?.ids ?? [])).filter((id) => !toCompare.has(id));
    const toCompact = mustCompact(task, next) ? folders.ids : [];
    const pending = [...new Set([...toExtend, ...toCompare, ...toCompact])];
    const split = { ...next, index: found.index };
    const begun: Split = {
      ...split,
      compactedAt: toCompact.length > 0 ? before?.compactedAt : split.compactedAt,
      pending: pending.length > 100 && pending.length === folders.ids.length ? 'all' : pending,
    };
    await task.commit(begun);
    await index.deleteAllBut(split.index, split.number);

    const deal: Deal = {
      table,
      to,
      mark: { series: split.series, number: split.number, renewal: split.renewal },
      requireLatest: () => task.commit(begun),
      job,
    };
    const changed = new Set<string>();
    const dealEach = (
      ids: readonly string[],
      changes: (folder: TableFolder, id: string) => Promise<boolean>,
    ): Promise<unknown> =>
      mapConcurrently(ids, foldersAtOnce, async (id) => {
        if (await changes(tenantFolder(whole, table, id), id)) changed.add(id);
      });

    await dealEach(toExtend, (folder, id) =>
      dealIncrement(deal, folder, increments ? increments.rowsOf(id) : noRows(fileColumns(to.shape))),
    );
    for (const id of toExtend) if (!changed.has(id)) toCompare.add(id);
    if (toCompare.size > 0) {
      const some = new TenantFolders(engine, new Map([...task.folders].filter(([id]) => toCompare.has(id))));
      const states = await some.sort(some.assign(input.own(await allRows())), to.shape.columns);
      await dealEach(some.ids, (folder, id) => dealState(deal, folder, states.rowsOf(id), doubtful.has(id)));
    }
    await dealEach(toCompact, (folder) => dealCompaction(deal, folder));
    return { split, changed: [...changed] };
  });
}

/** A new version of the share's leaves replaced and deleted rows behind, and so must the tenants' folders. */
function mustCompact({ to, before }: SplitTask, next: Omit<Split, 'index'>): boolean {
  return (
    methods[to.shape.method].increments !== 'none' &&
    before?.renewal === next.renewal &&
    before.compactedAt !== next.compactedAt
  );
}

async function ownerRule(engine: Engine, { plan, parents }: SplitTask): Promise<(rows: string) => string> {
  const indexes = new Map<string, string>();
  for (const [name, { whole, to, plan, split }] of parents)
    indexes.set(name, await new TenantIndex(engine, whole, to.shape, plan).read(split.index));
  return (rows) => ownedRows(rows, plan, (parent) => indexes.get(parent)!);
}

function nextSplit({ to, plan, parents, before }: SplitTask): Omit<Split, 'index'> {
  const { shape, version } = to;
  const renews = version !== undefined && renewing.includes(version.reason.kind);
  return {
    attempt: randomUUID(),
    series: before?.series ?? randomUUID(),
    number: (before?.number ?? 0) + 1,
    renewal: renews ? digest([to.log, version.number]) : (before?.renewal ?? ''),
    followed: deliveryDigest(to),
    log: to.log,
    entry: to.entry,
    version: version?.number,
    compactedAt: version?.number,
    indexing: digest([shape.settings, plan]),
    parents: digest([...parents.values()].map(({ split }) => split.index)),
    form: digest([{ ...shape, format: { ...shape.format, types: undefined } }, sourceOf(to)]),
  };
}

/** Also stores the new index, and gives its name. */
async function findChanges(
  input: SplitInput,
  { whole, to, before, distrustsIndex }: SplitTask,
  next: Omit<Split, 'index'>,
  allRows: () => Promise<string>,
): Promise<SplitChanges & { readonly index: string }> {
  const { engine, index, folders, own } = input;
  const goesOn = before?.indexing === next.indexing && before.renewal === next.renewal && !distrustsIndex;
  const earlier = goesOn ? await index.read(before.index).catch(unlessDamaged) : undefined;
  if (before && earlier) {
    const changed = await changedSince(engine, whole, before, to).catch(unlessDamaged);
    if (changed) {
      const changes = await splitIncrements(input, earlier, changed.rows, before.parents !== next.parents);
      const saved = changes.index === undefined ? undefined : await index.save(changes.index, next.number);
      return { ...changes, index: saved?.name ?? before.index };
    }
  }
  const { name, rows } = await index.save(own(index.factsOf(await allRows())), next.number);
  // A digest does not tell a column's width, or anything of a tenant who has no rows.
  const tellsWhose = earlier && index.hasDigests && before?.form === next.form;
  return {
    index: name,
    toCompare: tellsWhose ? await folders.taking(differing(earlier, rows)) : folders.ids,
  };
}

/** Undefined where increments do not lead there. Without `rows` where there were none. */
async function changedSince(
  engine: Engine,
  whole: TableFolder,
  { followed }: Split,
  to: Manifest,
): Promise<{ rows?: string } | undefined> {
  const from = await findDelivery(whole, to, followed);
  const increments = from && (await incrementsBetween(whole, from, to));
  if (!increments) return undefined;
  return increments.length === 0 ? {} : { rows: await changedRows(engine, whole, increments, to.shape) };
}
