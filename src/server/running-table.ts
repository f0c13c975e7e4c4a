import { LugeError } from '../core/errors.ts';
import type { Share } from '../settings/share.ts';
import { sharedTable, type SharedTable } from '../settings/shared-table.ts';
import { runningShare, type Backend, type PathParams } from './route.ts';

/** The running settings of a share that has the table. */
export async function settingsWith(backend: Backend, names: PathParams): Promise<Share> {
  const { share } = await (await runningShare(backend, names.share)).heldSettings();
  if (Object.hasOwn(share.tables, names.table)) return share;
  throw notShared(names);
}

export async function runningTable(backend: Backend, names: PathParams): Promise<SharedTable> {
  return sharedTable(await settingsWith(backend, names), names.table);
}

export function notShared({ share, table }: PathParams): LugeError {
  return new LugeError(
    'not-found',
    `Share "${share}" has no table "${table}".`,
    'Look for it in the catalog.',
  );
}
