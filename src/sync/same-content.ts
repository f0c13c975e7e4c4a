import { version } from '@duckdb/node-api';
import { rm } from 'node:fs/promises';
import { mapConcurrently } from '../core/concurrency.ts';
import { addDigests, contentDigest } from '../engine/content-digest.ts';
import type { Engine } from '../engine/engine.ts';
import { unlessDamaged } from '../log/damage.ts';
import { decode } from '../log/formats/decode.ts';
import type { Manifest, Shape, StagedFile } from '../log/manifest.ts';
import { totals } from '../log/next-manifest.ts';
import { readEntry } from '../log/read-log.ts';
import { checkStored, fetchChecked } from '../log/read/checked-file.ts';
import { requireFiles } from '../log/spot-check.ts';
import type { StorePath } from '../log/store-path.ts';
import type { TableFolder } from '../log/table-folder.ts';

/** A stored digest that begins otherwise was made in another way, and is ignored. */
const digestPrefix = `${version()} `;

export interface ContentComparison {
  readonly same: boolean;
  /** The digest of the staged rows, if it is known. */
  readonly content?: string;
}

/** Whether staged files hold the rows of the latest snapshot. One that is damaged is never the same, and so is replaced. */
export async function compareContent(
  engine: Engine,
  folder: TableFolder,
  last: Manifest,
  staged: readonly StagedFile[],
): Promise<ContentComparison> {
  const compare = async (): Promise<ContentComparison> => {
    const snapshot = last.delivery || !last.latest ? last : await readEntry(folder, last.latest.entry);
    const comparison = await compareRows(engine, folder, last, snapshot, staged);
    if (!comparison.same) return comparison;
    await requireFiles(folder, snapshot);
    const { folder: path = '', files = [] } = snapshot.delivery ?? {};
    await mapConcurrently(files, 4, (file) =>
      checkStored(folder.files.at(path, file.name), file, engine.job),
    );
    return comparison;
  };
  return (await compare().catch(unlessDamaged)) ?? { same: false };
}

/** Rows are hashed only where nothing cheaper tells. */
async function compareRows(
  engine: Engine,
  folder: TableFolder,
  last: Manifest,
  { delivery }: Manifest,
  staged: readonly StagedFile[],
): Promise<ContentComparison> {
  if (!delivery || delivery.rows !== totals(staged).rows) return { same: false };
  const known = last.position.content?.startsWith(digestPrefix) ? last.position.content : undefined;
  if (delivery.rows === 0 || checksums(delivery.files) === checksums(staged))
    return { same: true, content: known };
  // Files that the warehouse wrote straight to the store are not fetched to compare: they count as changed.
  if (!staged.every((file) => file.checksum.startsWith('sha256:'))) return { same: false };

  engine.job.report({ step: 'comparing with the last version', ...totals(staged) });
  const content = await digestOf(engine, last.shape, staged, (file) => folder.log.at(file.staged));
  const before =
    known ??
    (await digestOf(engine, last.shape, delivery.files, (file) =>
      folder.files.at(delivery.folder, file.name),
    ));
  return { same: content === before, content };
}

function checksums(files: readonly StagedFile[]): string {
  return String(files.map((file) => file.checksum).sort());
}

async function digestOf<File extends StagedFile>(
  engine: Engine,
  { columns, format }: Shape,
  files: readonly File[],
  placeOf: (file: File) => StorePath,
): Promise<string> {
  let sum = '0:0';
  for (const stored of files) {
    const file = await fetchChecked(placeOf(stored), stored, engine.job);
    const rows = decode([{ file, longestRow: stored.longestRow }], columns, format);
    sum = addDigests(sum, (await engine.text(contentDigest(rows, columns))) ?? '');
    await rm(file);
  }
  return digestPrefix + sum;
}
