import { stat, writeFile } from 'node:fs/promises';
import { LugeError, messageOf } from '../../../core/errors.ts';
import { limits } from '../../../core/limits.ts';
import { formatCount, formatSize } from '../../../core/quantities.ts';
import type { Engine } from '../../../engine/engine.ts';
import { fileList } from '../../../engine/sql.ts';
import type { Selection } from '../../../erasure/selection.ts';
import { readText } from '../../../system/read-text.ts';

export interface SelectionFlags {
  readonly key?: readonly string[];
  readonly keys?: string;
  readonly tenant?: string;
}

type Keys = Omit<Extract<Selection, { table: string }>, 'table'>;

const usage =
  'Run "luge erase SHARE/TABLE" with --key COLUMN=VALUE or --keys FILE, or "luge erase SHARE --tenant TENANT".';

/** Undefined where nothing is named. No message quotes a value. */
export async function givenSelection(
  engine: Engine,
  table: string | undefined,
  { key, keys, tenant }: SelectionFlags,
): Promise<Selection | undefined> {
  const given = [key, keys, tenant].filter((flag) => flag !== undefined).length;
  if (given > 1) throw new LugeError('usage', 'Only one of --key, --keys and --tenant can be given.', usage);
  if (given === 0 && table === undefined) return undefined;
  if (tenant && table === undefined) return { tenant };
  if (tenant) throw new LugeError('usage', 'A tenant is erased from every table of its share.', usage);
  if (table !== undefined && key) return { table, ...keysInFlags(key) };
  if (table !== undefined && keys) return { table, ...(await keysInFile(engine, keys)) };
  throw new LugeError('usage', 'It does not say which rows to erase.', usage);
}

/** One column several times is several keys, and several columns once each are one key. */
function keysInFlags(flags: readonly string[]): Keys {
  const pairs = flags.map((flag) => /^([^=]+)=(.+)$/s.exec(flag));
  if (pairs.includes(null)) throw new LugeError('usage', 'A --key is not of the form COLUMN=VALUE.', usage);
  const [names, values] = [pairs.map((pair) => pair![1]!), pairs.map((pair) => pair![2]!)];
  const columns = [...new Map(names.map((name) => [name.toLowerCase(), name])).values()];
  if (columns.length === 1) return { columns, keys: values.map((value) => [value]) };
  if (columns.length === names.length) return { columns, keys: [values] };
  const message = 'With several columns, --key gives one key, and so each column once.';
  throw new LugeError('usage', message, 'For several such keys, use --keys FILE.');
}

async function keysInFile(engine: Engine, file: string): Promise<Keys> {
  const refuse = (cause: string): LugeError =>
    new LugeError(
      'usage',
      `${file} ${cause}.`,
      "Give --keys a CSV file with the columns' names in its first line, and a key in each other.",
    );
  const unreadable = (error: unknown): never => {
    throw refuse(`cannot be read: ${messageOf(error)}`);
  };
  if ((await stat(file).catch(unreadable)).size > limits.keyFileBytes)
    throw refuse(`is larger than ${formatSize(limits.keyFileBytes)}`);
  const plain = engine.scratchPath('keys');
  await writeFile(
    plain,
    (await readText(file).catch(unreadable)).replace(/\r\n?/g, '\n').replace(/\n*$/, '\n'),
  );
  const lines = await engine
    .all<Record<string, string | null>>(
      `SELECT * FROM read_csv(${fileList([plain])}, header = false, all_varchar = true, delim = ',', quote = '"', escape = '"', skip = 0, comment = '')`,
    )
    .catch(() => Promise.reject(refuse('is not CSV with the same number of values in each line')));
  const [columns = [], ...keys] = lines.map((line) => Object.values(line));
  const isWhole = (values: readonly (string | null)[]): values is string[] => !values.includes(null);
  if (keys.length === 0) throw refuse('has no key');
  if (keys.length > limits.keysErased) throw refuse(`has more than ${formatCount(limits.keysErased, 'key')}`);
  if (!isWhole(columns) || !keys.every(isWhole)) throw refuse('has an empty value or line');
  return { columns: columns.map((name) => name.trim()), keys };
}
