import type { Job } from '../core/job.ts';
import { Attempt } from './attempt.ts';
import type { Manifest } from './manifest.ts';
import { tooManyConflicts } from './ownership.ts';
import type { TableFolder } from './table-folder.ts';

/** Adds an entry that delivers nothing, which deletes what was staged and any working file that `last` does not name. */
export async function fence(folder: TableFolder, last: Manifest, job: Job): Promise<Manifest> {
  const { share, table, shape, cursor, position } = last;
  const draft = { share, table, shape, cursor, position, files: [], startedAt: Date.now() };
  const manifest = await new Attempt(folder, last, job).commit(draft);
  if (!manifest) throw tooManyConflicts(folder);
  return manifest;
}
