import { freeScratch, LugeError, messageOf, type ErrorCode } from '../model/errors.ts';

const causes: readonly (readonly [pattern: RegExp, code: ErrorCode, hint: string])[] = [
  [/Could not set lock/, 'unavailable', 'Another program has the DuckDB file open. Close it there.'],
  [/No space left|Disk quota exceeded|File too large/i, 'unavailable', freeScratch],
  [/^Out of Memory/, 'limit-exceeded', 'Give the worker more, such as LUGE_ENGINE_MEMORY=2GB.'],
  [/^(IO|TransactionContext) Error/, 'unavailable', 'Check the disk and the file that the message names.'],
];

/** These kinds quote the value or the line that they tripped on, and rows must stay out of logs. */
const quotesRows = /^(Conversion|Invalid Input|Out of Range|Constraint) Error/;

export function engineError(error: unknown): LugeError {
  const [firstLine = ''] = messageOf(error).split('\n');
  const message = quotesRows.test(firstLine) ? withoutValues(firstLine) : firstLine;
  const [, code = 'query-failed', hint = 'Check the table, column or file that the message names.'] =
    causes.find(([pattern]) => pattern.test(firstLine)) ?? [];
  return new LugeError(code, message, hint);
}

function withoutValues(message: string): string {
  return message.replace(/["'].*["']|["'].*$/, '…').replace(/(?<=value )-?[\d.e+-]+/g, '…');
}
