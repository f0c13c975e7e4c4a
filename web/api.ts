import { fromFailure, LugeError, type Failure } from '../src/core/errors.ts';
import { storedToken } from './token.ts';

export function sharePath(share: string, table?: string): string {
  const path = `/shares/${encodeURIComponent(share)}`;
  return table === undefined ? path : `${path}/tables/${encodeURIComponent(table)}`;
}

export function destinationPath(share: string, destination: string): string {
  return `${sharePath(share)}/destinations/${encodeURIComponent(destination)}`;
}

export function withQuery(path: string, query: Record<string, string | number | undefined>): string {
  const given = Object.entries(query).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, `${value}`]],
  );
  return `${path}?${new URLSearchParams(given)}`;
}

/** Failures are LugeErrors. */
export async function call<Answer>(method: string, path: string, body?: object): Promise<Answer> {
  const token = storedToken();
  const headers = {
    ...(token && { authorization: `Bearer ${token}` }),
    ...(body && { 'content-type': 'application/json' }),
  };
  const answer = await fetch(`/api${path}`, { method, headers, body: JSON.stringify(body) })
    .then((response) => response.json() as Promise<Answer & { error?: Failure }>)
    .catch(() => {
      const hint = 'Check that "luge up" or "luge console" is still running.';
      throw new LugeError('unavailable', 'Luge does not answer.', hint);
    });
  if (answer.error) throw fromFailure(answer.error);
  return answer;
}
