import { createHash } from 'node:crypto';

/** A short hash of JSON data, to store where recipients may read it but must not learn the data. */
export function digest(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 32);
}
