// Writes one split's rows to one tenant folder.
import { columnChanges, describeChanges } from '../core/column-changes.ts';
import { deleteMark } from '../core/column.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import type { Job } from '../core/job.ts';
import { methods } from '../core/method.ts';
import type { VersionReason } from '../core/version-reason.ts';
import { Engine } from '../engine/engine.ts';
import { withJob } from '../engine/scratch.ts';
import { identifier } from '../engine/sql.ts';
import type { WrittenFile } from '../engine/write-parquet.ts';
import { Attempt } from '../log/attempt.ts';
import { damage, unlessDamaged } from '../log/damage.ts';
import { encode } from '../log/formats/encode.ts';
import { withTypesOf } from '../log/formats/version-types.ts';
import { type Manifest, type Shape, type SplitMark } from '../log/manifest.ts';
import { maxConflicts, tooManyConflicts } from '../log/ownership.ts';
import { finishPublishing } from '../log/publish.ts';
import { stateAt } from '../log/read/delivered-rows.ts';
import { sourceOf } from '../log/source-address.ts';
import type { TableFolder } from '../log/table-folder.ts';
import { compactFolder } from '../retention/compact.ts';
import { sameSettings } from '../settings/changes.ts';
import type { SharedTable } from '../settings/shared-table.ts';
import { difference } from '../sync/difference.ts';
import { highestWritten } from '../sync/marks.ts';
import { contentChanged, firstReason, settingsChanged } from '../sync/next-step.ts';
import { Semaphore } from '../system/semaphore.ts';

/** What all the folders of one split have in common. */
export interface Deal {
  readonly table: SharedTable;
  /** The entry of the share's log that is split. */
  readonly to: Manifest;
  readonly mark: SplitMark;
  /** Throws if a later split has been committed. */
  readonly requireLatest: () => Promise<void>;
  readonly job: Job;
}

/** What a folder gets: a query with the shape's `fileColumns`, which is a snapshot if it `begins` a version. */
interface Batch {
  readonly rows: string;
  readonly begins?: { readonly reason: VersionReason; readonly request?: string };
}

/**
 * The versions that every tenant begins too, for the same reason. Any other may change nothing for most, and its
 * reason may count others' rows.
 */
export const renewing: readonly VersionReason['kind'][] = [
  'first',
  'adopted',
  'requested',
  'settings-changed',
  'columns-changed',
];

/** More engines would be no quicker, and each takes memory. The stores' round trips go on beside them. */
const engines = new Semaphore(2, { waiting: 'splitting among tenants', working: 'splitting among tenants' });

/** Adds an increment to a folder that had all earlier ones. False, with nothing written, if it cannot go on from there. */
export async function dealIncrement(deal: Deal, folder: TableFolder, rows: string): Promise<boolean> {
  const goesOn = (last: Manifest | undefined): boolean =>
    last?.version !== undefined && isOfSeries(last, deal.mark);
  const dealt = await commitNext(deal, folder, false, (_, last) =>
    Promise.resolve(goesOn(last) ? { rows } : undefined),
  ).catch(unlessDamaged);
  return dealt === 'changed';
}

/**
 * Makes a folder hold `rows`, whatever it has, and says whether that changed it. One that is damaged begins anew.
 * `mustMark` writes an entry in any case, so that an attempt at an earlier split cannot add to it late.
 */
export async function dealState(
  deal: Deal,
  folder: TableFolder,
  rows: string,
  mustMark: boolean,
): Promise<boolean> {
  const commit = (): Promise<Dealt> =>
    commitNext(deal, folder, !mustMark, (engine, last) => batchFor(engine, deal, folder, last, rows));
  const dealt = await commit().catch(unlessDamaged);
  if (dealt) return dealt === 'changed';
  await deleteFolder(folder);
  return (await commit()) === 'changed';
}

/**
 * Leaves a folder's replaced and deleted rows to an old version, and says whether it had any. One that is damaged is
 * deleted, and is made again when a destination misses it.
 */
export async function dealCompaction({ table, job }: Deal, folder: TableFolder): Promise<boolean> {
  const hasChanged = await withJob({ ...job, parent: job.scratch }, async (own) => {
    const last = await finishPublishing(folder, own);
    return (await engines.use(own, () => compactFolder(folder, last, table.format, own))) !== undefined;
  }).catch(unlessDamaged);
  if (hasChanged === undefined) await deleteFolder(folder);
  return hasChanged ?? true;
}

/** The log goes last, so that what a crash leaves is seen to be damaged. */
export async function deleteFolder({ log, files }: TableFolder): Promise<void> {
  for (const place of [files, log]) await place.empty();
}

async function batchFor(
  engine: Engine,
  { to, mark }: Deal,
  folder: TableFolder,
  last: Manifest | undefined,
  rows: string,
): Promise<Batch> {
  const { shape, version } = to;
  const snapshot = (reason: VersionReason, request?: string): Batch => ({
    rows: methods[shape.method].keyed
      ? `SELECT *, false AS ${identifier(deleteMark.name)} FROM (${rows})`
      : rows,
    begins: { reason, request },
  });
  if (!last?.version) return snapshot(firstReason(0));
  if (last.position.split?.renewal !== mark.renewal && version)
    return snapshot(
      renewing.includes(version.reason.kind) ? version.reason : contentChanged,
      version.request,
    );
  const changes = columnChanges(last.shape.columns, shape.columns);
  if (changes.length > 0) return snapshot({ kind: 'columns-changed', message: describeChanges(changes) });
  if (last.shape.settings !== shape.settings) return snapshot(settingsChanged);
  const increment = await difference(engine, await stateAt(engine, folder, last), rows, shape);
  return increment === undefined ? snapshot(contentChanged) : { rows: increment };
}

interface Written extends Pick<Manifest, 'shape' | 'cursor'>, Pick<Batch, 'begins'> {
  readonly files: readonly WrittenFile[];
}

type Dealt = 'changed' | 'same' | 'refused';

async function commitNext(
  deal: Deal,
  folder: TableFolder,
  maySkip: boolean,
  next: (engine: Engine, last: Manifest | undefined) => Promise<Batch | undefined>,
): Promise<Dealt> {
  const { table, to, mark } = deal;
  for (let conflicts = 0; conflicts < maxConflicts; conflicts++) {
    const dealt = await withJob(
      { ...deal.job, parent: deal.job.scratch },
      async (job): Promise<Dealt | undefined> => {
        const last = await finishPublishing(folder, job);
        if (last && isOfSeries(last, mark) && last.position.split!.number >= mark.number) {
          await deal.requireLatest();
          // The progress was put back from an older copy, and numbers its splits again.
          throw damage(`${folder.log.url} is ahead of the table's last split.`);
        }
        const written = await engines.use(job, () =>
          Engine.use(job, async (engine) => {
            const batch = await next(engine, last);
            return batch && write(engine, deal, last, batch);
          }),
        );
        if (!written) return 'refused';
        const { files, shape, cursor, begins } = written;
        const source = sourceOf(to);
        const isSame =
          files.length === 0 && sameSettings([shape, source], [last?.shape, last?.position.source]);
        if (isSame && maySkip && last && isOfSeries(last, mark)) return 'same';
        const attempt = new Attempt(folder, last, job);
        const manifest = await attempt.commit({
          share: table.share,
          table: table.name,
          shape,
          files: await mapConcurrently(files, 4, (file) => attempt.stage(file)),
          begins:
            begins && files.length > 0 ? { ...begins, number: (last?.version?.number ?? 0) + 1 } : undefined,
          cursor,
          position: { source, split: mark },
          startedAt: Infinity,
        });
        return manifest && (isSame && maySkip ? 'same' : 'changed');
      },
    );
    if (dealt) return dealt;
  }
  throw tooManyConflicts(folder);
}

async function write(
  engine: Engine,
  { table, to }: Deal,
  last: Manifest | undefined,
  { rows, begins }: Batch,
): Promise<Written> {
  const shape: Shape = begins ? to.shape : { ...to.shape, format: withTypesOf(last?.shape, to.shape.format) };
  // A tenant with no rows has a version too, once the table has: a destination must drop what it had of another.
  const keepsEmpty = begins !== undefined && to.version !== undefined;
  const files = (await encode(engine, rows, shape, table.format)).filter(
    (file) => file.rows > 0 || keepsEmpty,
  );
  const soFar = begins ? undefined : last?.cursor;
  const cursor =
    files.length > 0 && to.cursor ? await highestWritten(engine, shape, files, rows, soFar) : soFar;
  return { files, shape, cursor, begins };
}

function isOfSeries({ position: { split } }: Manifest, { series, renewal }: SplitMark): boolean {
  return split?.series === series && split.renewal === renewal;
}
