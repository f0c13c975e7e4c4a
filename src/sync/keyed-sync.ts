// What the methods that need only a key have in common.
import type { ExtractRequest, OpenSnapshot, SnapshotSelection } from '../connectors/source.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { fileColumns } from '../core/method.ts';
import type { Engine } from '../engine/engine.ts';
import { materialize } from '../engine/materialize.ts';
import { withExactNumerics } from '../engine/row-hash.ts';
import { nameList, noRows, sqlType, identifier } from '../engine/sql.ts';
import type { Attempt } from '../log/attempt.ts';
import { encode } from '../log/formats/encode.ts';
import { cursorColumns, type Manifest, type Position, type StagedFile } from '../log/manifest.ts';
import { totals } from '../log/next-manifest.ts';
import { stateAt } from '../log/read/delivered-rows.ts';
import { serverOf } from '../log/source-address.ts';
import type { AuditedRead } from './audit/cursor-sync.ts';
import { incrementOf, matching } from './difference.ts';
import { partRows } from './part-stager.ts';
import { readParts, type ReadParts } from './read-parts.ts';
import { workingPartBytes, type SourceRead } from './read-source.ts';
import { applyFlag, requireUniqueKey } from './select-rows.ts';
import { seenIn, unseen } from './unseen.ts';

export interface KeyedSync {
  readonly engine: Engine;
  readonly attempt: Attempt;
  readonly read: SourceRead;
  /** The entry that the increment follows. */
  readonly after: Manifest;
  /** The source has a new address, which a person has accepted. */
  readonly hasMoved: boolean;
}

export async function withSnapshot<T>(
  opening: Promise<OpenSnapshot>,
  work: (snapshot: OpenSnapshot) => Promise<T>,
): Promise<T> {
  const snapshot = await opening;
  return work(snapshot).finally(() => snapshot.close());
}

/** Reads some of a snapshot, or all of the table, into scratch. */
export async function readRows<Selection extends SnapshotSelection>(
  { engine, read }: KeyedSync,
  reader: {
    extract: (...input: [ExtractRequest<Selection>, Engine['job']]) => ReturnType<OpenSnapshot['extract']>;
  },
  rows: Selection,
  wantsHashes = false,
): Promise<ReadParts> {
  const request = {
    plan: read.plan,
    rows,
    markDeletes: rows.kind !== 'keys',
    partBytes: workingPartBytes,
    wantsHashes,
  };
  engine.job.report({ step: 'reading' });
  return readParts(await reader.extract(request, engine.job), engine.job);
}

/** A query for the rows that were read, with the columns of a delivery's files. */
export function rowsOf({ read }: KeyedSync, { parts }: ReadParts): string {
  return partRows(parts, fileColumns(read.shape));
}

/** Stages the increment that writes these rows, and deletes these keys. A flagged row is a delete. */
export function stageChanges(
  sync: KeyedSync,
  written: string,
  deleted = noRows(sync.read.plan.key),
): Promise<StagedFile[]> {
  const { plan, shape } = sync.read;
  const cursors = cursorColumns(shape)
    .filter(({ name }) => !shape.key.includes(name))
    .map(({ name, type }) => `NULL::${sqlType(type)} AS ${identifier(name)}`);
  const deletes = `SELECT ${[nameList(plan.key), ...cursors].join(', ')} FROM (${deleted})`;
  return stage(sync, applyFlag(incrementOf(written, deletes, shape), { plan, isSnapshot: false }));
}

/** Stages all that sets the whole table apart from its delivered rows. It relies on nothing else that a sync stores. */
export async function compareWithCopy(sync: KeyedSync, whole: ReadParts): Promise<StagedFile[]> {
  const { engine, attempt, read, after } = sync;
  const { plan, shape } = read;
  const all = rowsOf(sync, whole);
  if (!whole.keyIsUnique) await requireUniqueKey(engine, plan, all);
  engine.job.report({ step: 'comparing with the delivered rows', ...totals(whole.parts) });
  const source = `SELECT ${nameList(shape.columns)} FROM (${applyFlag(all, { plan, isSnapshot: true })})`;
  const copy = await stateAt(engine, attempt.folder, { ...after, shape });
  const written = await materialize(
    engine,
    unseen(source, seenIn(copy, withExactNumerics(shape.columns)), true),
  );
  const keys = (rows: string): string => `SELECT ${nameList(plan.key)} FROM (${rows})`;
  return stageChanges(sync, written, matching(keys(copy), 'ANTI', keys(source), shape.key));
}

/** Those of these rows that the copy does not have as they are. It reads the copy. */
export async function notInCopy({ engine, attempt, read, after }: KeyedSync, rows: string): Promise<string> {
  const { shape } = read;
  const copy = matching(await stateAt(engine, attempt.folder, { ...after, shape }), 'SEMI', rows, shape.key);
  return materialize(engine, unseen(rows, seenIn(copy, withExactNumerics(shape.columns)), true));
}

export function stagedIncrement(
  { read }: KeyedSync,
  files: readonly StagedFile[],
  { bytesBilled, ...position }: Position & { readonly bytesBilled?: number },
  notices: readonly string[] = [],
): AuditedRead {
  return {
    files,
    cursor: undefined,
    position: { ...position, source: read.address, server: serverOf(read.plan.table) },
    bytesBilled,
    resumed: false,
    rowsRead: totals(files).rows,
    notices,
  };
}

async function stage({ engine, attempt, read }: KeyedSync, rows: string): Promise<StagedFile[]> {
  engine.job.report({ step: 'writing' });
  const files = await encode(engine, rows, read.shape, read.plan.settings.format);
  return mapConcurrently(
    files.filter((file) => file.rows > 0),
    4,
    (file) => attempt.stage(file),
  );
}
