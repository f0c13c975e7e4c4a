import type { z } from 'zod';
import { LugeError } from '../core/errors.ts';
import { nearest } from '../core/names.ts';

export interface Problem {
  readonly path: readonly PropertyKey[];
  readonly message: string;
}

export type Parsed<T> =
  { readonly value: T; readonly problems?: undefined } | { readonly problems: Problem[] };

const kinds: Record<string, string> = {
  string: 'text',
  int: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a set of "name: value" entries',
  record: 'a set of "name: value" entries',
};

/** Checks settings, and words each problem for a person. A choice such as `CSV` may be in any letter case. */
export function parseSettings<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
): Parsed<z.output<Schema>> {
  const result = schema.safeParse(input, { error: wording, reportInput: true });
  if (result.success) return { value: result.data };
  const corrected = correctCase(input, result.error.issues);
  return corrected === input
    ? { problems: result.error.issues.map(toProblem) }
    : parseSettings(schema, corrected);
}

export function requireSettings<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const parsed = parseSettings(schema, input);
  return parsed.problems ? refuseSettings(parsed.problems) : parsed.value;
}

export function refuseSettings(problems: readonly Problem[]): never {
  const message = problems.slice(0, 10).map(describeProblem).join('\n');
  throw new LugeError('config-invalid', message, 'Correct that, and try again.');
}

export function under(path: readonly string[], problems: readonly Problem[]): Problem[] {
  return problems.map((problem) => ({ ...problem, path: [...path, ...problem.path] }));
}

export function describeProblem({ path, message }: Problem): string {
  return `${path.map(String).join('.') || 'the top level'} ${message}`;
}

function wording(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'unrecognized_keys': {
      const known = Object.keys((issue.inst as z.ZodObject).shape);
      if (issue.keys[0]?.includes(':')) return 'is not a setting; write "name: value", with a space';
      const close = nearest(issue.keys[0] ?? '', known);
      return `is not a setting${close ? `; did you mean "${close}"?` : `; the settings here are ${known.join(', ')}`}`;
    }
    case 'invalid_type':
      return issue.input === undefined ? 'is missing' : `must be ${kinds[issue.expected] ?? issue.expected}`;
    case 'invalid_value':
      return `must be one of ${issue.values.map((value) => JSON.stringify(value)).join(', ')}`;
    case 'too_small':
      return issue.origin === 'string' || issue.origin === 'array'
        ? 'must not be empty'
        : `must be at least ${issue.minimum}`;
    case 'too_big':
      return `must be at most ${issue.maximum}${issue.origin === 'string' ? ' characters long' : ''}`;
    default:
      return undefined;
  }
}

function toProblem(issue: z.core.$ZodIssue): Problem {
  if (issue.code === 'unrecognized_keys')
    return { path: [...issue.path, withoutValue(issue.keys[0] ?? '')], message: issue.message };
  return {
    path: issue.path,
    message: (issue.code === 'invalid_key' && issue.issues[0]?.message) || issue.message,
  };
}

/** With no space after its colon, a value becomes part of the key, and it may be a secret. */
function withoutValue(key: string): string {
  return key.replace(/(?<=[:=]).+/s, '…');
}

/** The input itself, if no choice in it is in another letter case. */
function correctCase(input: unknown, issues: readonly z.core.$ZodIssue[]): unknown {
  const corrections = issues.flatMap((issue) => {
    if (issue.code !== 'invalid_value' || typeof issue.input !== 'string') return [];
    const written = issue.input.toLowerCase();
    const meant = issue.values.find((value) => typeof value === 'string' && value.toLowerCase() === written);
    return meant === undefined ? [] : { path: issue.path, meant };
  });
  const copies = new Set<unknown>();
  return corrections.reduce((value, { path, meant }) => replaced(value, path, meant, copies), input);
}

/** Each object is copied only once, however many of its thousands of entries change. */
function replaced(
  value: unknown,
  [key, ...rest]: readonly PropertyKey[],
  replacement: unknown,
  copies: Set<unknown>,
): unknown {
  if (key === undefined) return replacement;
  const original = value as Record<PropertyKey, unknown>;
  const copy = (
    copies.has(value) ? value : Array.isArray(value) ? value.slice() : { ...original }
  ) as typeof original;
  copies.add(copy);
  copy[key] = replaced(original[key], rest, replacement, copies);
  return copy;
}
