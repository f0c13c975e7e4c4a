import type { Failure } from '../core/errors.ts';
import { warningLine } from './output.ts';

/** For a share whose pauses and edits could not be written to its store. */
export function warnIfNotKept(share: string, failure: Failure | undefined): void {
  if (!failure) return;
  const words = `${share}: its pauses and edits are not in its store yet, and would be lost with Temporal's database.`;
  process.stderr.write(`${warningLine(`${words} ${failure.message} ${failure.hint}`)}\n`);
}
