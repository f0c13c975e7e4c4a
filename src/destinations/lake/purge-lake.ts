import type { Job } from '../../core/job.ts';
import type { Purged } from '../../core/outcomes.ts';
import { Engine } from '../../engine/engine.ts';
import { maxConflicts, tooManyConflicts } from '../../log/ownership.ts';
import { commitVersion } from './commit.ts';
import { openLake } from './follow-lake.ts';
import type { LakeTable } from './lake-table.ts';
import { contentOf } from './lake-version.ts';
import { lakeDamage } from './refusals.ts';
import { restate } from './write-version.ts';

/** Expires every version that has other files than the latest, and deletes those files. */
export async function expirePast(lake: LakeTable, job: Job): Promise<Purged> {
  const expired = (version: number): Purged => ({
    place: lake.root.url,
    removed: { version },
    unreached: [],
  });
  for (let conflicts = 0; conflicts < maxConflicts; conflicts++) {
    // This also finishes an expiry that was cut off.
    const { after, followed, fault } = await openLake(lake, job, false);
    if (fault !== undefined) throw lakeDamage(fault);
    if (!after || after.position.keptFrom >= after.position.changedIn) return expired(0);
    const content = { ...contentOf(after.position), followed: followed ?? after.position.followed };
    const draft = await Engine.use(job, (engine) => restate(engine, lake, after, content));
    if (await commitVersion(lake, { ...draft, expiresPast: true }, job))
      return expired(after.version - after.position.keptFrom);
  }
  throw tooManyConflicts({ files: lake.root });
}
