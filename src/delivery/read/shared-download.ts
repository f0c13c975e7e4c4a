import { randomUUID } from 'node:crypto';
import { link } from 'node:fs/promises';
import { join } from 'node:path';
import type { Job } from '../../model/job.ts';
import { unlessAborted } from '../../programs/unless-aborted.ts';
import type { Store } from '../../stores/store.ts';
import type { Place } from '../place.ts';

const underWay = new WeakMap<Store, Map<string, Promise<string>>>();

/** `Place.download` for a file that never changes. All of a table's destinations want it at once, and one fetches it. */
export async function sharedDownload(place: Place, job: Job, label: string): Promise<string> {
  const downloads = underWay.get(place.store) ?? new Map<string, Promise<string>>();
  underWay.set(place.store, downloads);
  const other = downloads.get(place.path);
  if (!other) {
    const own = place.download(job, label).finally(() => downloads.delete(place.path));
    downloads.set(place.path, own);
    return own;
  }
  try {
    const file = join(job.scratch, `${label}-${randomUUID()}`);
    await link(await unlessAborted(other, job.signal), file);
    return file;
  } catch {
    // The other job may have been stopped. Any other cause is met again.
    return place.download(job, label);
  }
}
