import { LugeError } from '../../core/errors.ts';
import type { StorePath } from '../../log/store-path.ts';
import { misreadMark } from './iceberg/location.ts';

const elsewhere =
  'Give the destination another "prefix". Or delete that folder, and Luge writes the table anew.';

export function lakeDamage(message: string): LugeError {
  return new LugeError('delivery-damaged', message, 'Run "luge backfill" on the table, with --destination.');
}

/** `what` is the part that shows it. */
export function otherWriter(root: StorePath, what: string): LugeError {
  const message = `${root.url} was made or changed by another writer than Luge: see ${what}.`;
  return new LugeError(
    'not-ours',
    message,
    `Only Luge may write, optimize or vacuum its tables. ${elsewhere}`,
  );
}

export function notALakeTable(root: StorePath): LugeError {
  return new LugeError(
    'not-ours',
    `${root.url} already holds files, and no lake table that Luge made.`,
    elsewhere,
  );
}

/** A reader could fail on such a path, or open another table by it. */
export function requirePlainPath(root: StorePath): void {
  const mark = misreadMark(root);
  if (mark === undefined) return;
  throw new LugeError(
    'config-invalid',
    `${root.url} cannot be a lake table, as readers take the "${mark}" in its path for syntax.`,
    'Give the table another name there with "as", or the destination another "prefix".',
  );
}
