import { describeNotKept } from '../client/keep-overrides.ts';
import type { Failure } from '../core/errors.ts';
import { warningLine } from './output.ts';

/** For a share whose pauses and edits could not be written to its store. */
export function warnIfNotKept(share: string, failure: Failure | undefined): void {
  if (failure) process.stderr.write(`${warningLine(describeNotKept(share, failure))}\n`);
}
