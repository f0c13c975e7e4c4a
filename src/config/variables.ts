import { mapConcurrently } from '../core/concurrency.ts';
import { placeholders } from '../core/placeholders.ts';
import type { Problem } from '../settings/parse.ts';
import type { ConfigFiles, Secret } from './config-files.ts';

/** Fills in `${NAME}`, `${NAME:-default}` and `${file:PATH}`, at any depth. `$${` stands for `${`. */
export async function expandVariables(
  value: unknown,
  path: readonly PropertyKey[],
  files: ConfigFiles,
  problems: Problem[],
): Promise<unknown> {
  const below = (item: unknown, key: PropertyKey): Promise<unknown> =>
    expandVariables(item, [...path, key], files, problems);
  if (Array.isArray(value)) return Promise.all(value.map(below));
  if (typeof value === 'object' && value !== null) {
    const entries = Object.entries(value).map(async ([key, item]) => [key, await below(item, key)] as const);
    return Object.fromEntries(await Promise.all(entries));
  }
  if (typeof value !== 'string') return value;

  const fillings = await mapConcurrently([...value.matchAll(pattern)], 1, async ({ groups }) => {
    const filling = await fill(groups!, files);
    if (filling.text === undefined) problems.push({ path, message: filling.problem });
    return filling.text;
  });
  return value.replace(pattern, (written) => fillings.shift() ?? written);
}

const pattern = new RegExp(String.raw`\$\$\{|${placeholders.source}`, 'g');

async function fill(
  { name, fallback, file }: Partial<Record<string, string>>,
  files: ConfigFiles,
): Promise<Secret> {
  if (file !== undefined) return files.secret(file);
  if (name === undefined) return { text: '${' };
  files.usesVariables = true;
  const text = process.env[name] || fallback;
  return text === undefined
    ? { problem: `needs the environment variable ${name}, which is empty or not set` }
    : { text };
}
