import { createInterface } from 'node:readline/promises';
import { LugeError } from '../core/errors.ts';
import { interruption } from './interruption.ts';

/** Asks before a step that deletes, and throws unless the answer is yes. */
export async function confirm(question: string, { yes }: { readonly yes?: boolean }): Promise<void> {
  if (yes) return;
  const lines = createInterface({ input: process.stdin, signal: interruption });
  process.stderr.write(`${question} [y/N] `);
  const { value: answer = '' } = (await lines[Symbol.asyncIterator]().next()) as { value?: string };
  lines.close();
  if (!/^y(es)?$/i.test(answer.trim()))
    throw new LugeError('usage', 'Nothing was deleted.', 'Answer yes, or give --yes.');
}
