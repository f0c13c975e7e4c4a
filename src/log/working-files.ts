// Working files are Parquet that Luge keeps for itself, such as a window's hashes. No manifest has their checksums,
// so each has its own in its name.
import type { Job } from '../core/job.ts';
import { hashFile } from '../stores/hash-file.ts';
import { fetchChecked, missingIsDamage } from './read/checked-file.ts';
import type { StorePath } from './store-path.ts';

/** The name to store a local file under, which starts with `stem`. `checksum` is its SHA-256, as manifests hold it. */
export async function workingName(stem: string, file: string, checksum?: string): Promise<string> {
  return `${stem}-${checksum?.slice('sha256:'.length) ?? (await hashFile('sha256', file))}`;
}

/** False for a file of an earlier release, whose name holds no checksum. */
export function canBeChecked(path: string): boolean {
  return hashIn(path) !== undefined;
}

/** Downloads a working file. Throws `delivery-damaged` if it is gone, or is not as it was written. */
export function fetchWorkingFile(place: StorePath, job: Job): Promise<string> {
  const hash = hashIn(place.path);
  if (hash === undefined) return place.download(job).catch(missingIsDamage(place));
  return fetchChecked(place, { checksum: `sha256:${hash}` }, job);
}

function hashIn(path: string): string | undefined {
  return /-([\da-f]{64})$/.exec(path)?.[1];
}
