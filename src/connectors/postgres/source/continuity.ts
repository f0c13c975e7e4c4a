// What can change a table's rows with no write, and so with no trace in their writers' ids or in the log.
import { digest } from '../../../system/digest.ts';
import type { Relation } from './relation.ts';

export const restarted = 'The server has restarted, failed over or been restored.';

const breaks = {
  server: restarted,
  file: 'The table was truncated, rewritten or replaced.',
  partitions: 'A partition was added, detached, dropped or truncated.',
  version: "The definition of the table's columns or of their types changed.",
} as const;

export type Continuity = Record<keyof typeof breaks, string>;

const parts = Object.keys(breaks) as (keyof Continuity)[];

export function continuityOf(relation: Relation): Continuity {
  return Object.fromEntries(parts.map((part) => [part, digest(relation[part]).slice(0, 16)])) as Continuity;
}

/** The content of a token that begins with a `Continuity`. Nothing for any other. */
export function parseToken<Rest>(token: string | undefined): Partial<Continuity & Rest> {
  return token?.startsWith('{') ? (JSON.parse(token) as Continuity & Rest) : {};
}

export function breakSince(relation: Relation, token: string | undefined): string | undefined {
  const [before, now] = [parseToken(token), continuityOf(relation)];
  const broken = parts.find((part) => before[part] !== now[part]);
  return broken && breaks[broken];
}
