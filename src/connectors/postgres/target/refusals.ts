import { LugeError, messageOf } from '../../../core/errors.ts';
import { rowSecurityHint } from './table-rights.ts';

/** The errors that only a load meets, in words that fit it. Any other is given back as it is. */
export function loadRefusal(error: unknown): unknown {
  const { code = '', detail = '', where = '' } = error as { code?: string; detail?: string; where?: string };
  if ((code === '2BP01' || code === '0A000') && detail.includes(' depends on ')) {
    return new LugeError(
      'not-ours',
      `The table cannot be migrated while something that Luge did not create stands on it: ${detail.split('\n')[0]}.`,
      'Drop that, run "luge sync", and create it again. The deliveries wait meanwhile.',
    );
  }
  if ((error as { routine?: string }).routine === 'check_enable_rls')
    return new LugeError('access-denied', `The load was refused: ${messageOf(error)}.`, rowSecurityHint);
  const [, size, most] = /^row is too big: size (\d+), maximum size (\d+)/.exec(messageOf(error)) ?? [];
  if (code === '54000' && size) {
    return new LugeError(
      'limit-exceeded',
      `A row takes ${size} bytes with Luge's own columns, and the limit in Postgres is ${most}. Only values of over 23 bytes can be kept outside their row.`,
      'Leave some columns out of this destination with "exclude", or share the table as two views.',
    );
  }
  // The server's own message would quote the value.
  const [, column] = /^COPY .*?, line \d+, column (.*?): /ms.exec(where) ?? [];
  if (!column || !/^(22|42601)/.test(code)) return error;
  return new LugeError(
    'load-failed',
    `Column "${column}" holds a value that Postgres cannot store in its type (SQLSTATE ${code}).`,
    'Correct the value in the source, or share a view that gives the column as text. Then run "luge backfill".',
  );
}
