// One put-if-absent in the Delta log commits a version. All else follows, and is finished after a crash.
import { randomUUID } from 'node:crypto';
import { both } from '../../core/concurrency.ts';
import type { Job } from '../../core/job.ts';
import type { StorePath } from '../../log/store-path.ts';
import { requirePutIfAbsent } from '../../stores/require-put-if-absent.ts';
import type { NewFiles } from './data-files.ts';
import { checkpointEvery, lastCheckpoint, writeCheckpoint } from './delta/checkpoints.ts';
import { createCommit, filesDigest, findCommit } from './delta/commits.ts';
import { hasLocalTimes } from './delta/schema.ts';
import { recountedFor } from './delta/stats.ts';
import { filesAfter } from './delta/versions.ts';
import { deleteExpired, keptAfter, keptFromOldest } from './expiry.ts';
import { readHint, requireNoOtherWriter, writeHint, writeIceberg } from './iceberg/metadata.ts';
import type { LakeTable } from './lake-table.ts';
import {
  addedFolder,
  type LakeContent,
  type LakePosition,
  type LakeVersion,
  type Operation,
  type RemovedFile,
} from './lake-version.ts';

export interface VersionDraft {
  readonly operation: Operation;
  readonly content: LakeContent;
  readonly into: NewFiles;
  readonly removed: readonly RemovedFile[];
  /** The last version. Absent for a new table, and where the log is damaged, so that this one begins its history anew. */
  readonly after?: LakeVersion;
  /** The last position that can be read. */
  readonly before?: LakePosition;
  /** Expires every version before `after`, whatever `keepHistory` says. */
  readonly expiresPast?: boolean;
}

/** Commits and publishes. Undefined if another attempt took the version first. */
export async function commitVersion(
  { root, keepMs }: LakeTable,
  draft: VersionDraft,
  job: Job,
): Promise<LakeVersion | undefined> {
  const { operation, content, into, removed, after, before } = draft;
  const { version, attempt } = into;
  const at = Math.max(Date.now(), (before?.at ?? 0) + 1);
  const prepare = async (): Promise<LakeVersion> => {
    const [added] = await both(
      into.uploaded(),
      before ? requireNoOtherWriter(root, version) : requireSafeStore(root.at(into.nextPath())),
    );
    const kept = after
      ? await (draft.expiresPast
          ? keptFromOldest(root, after, at, job)
          : keptAfter(root, after, keepMs, at, job))
      : { keptFrom: version, expires: version > 0 || undefined };
    const staying = filesAfter(after?.files ?? [], [{ added: [], removed, recounted: [] }]);
    const recounted = recountedFor(content.schema.fields, staying);
    const files = filesAfter(staying, [{ added, removed: [], recounted }]);
    const position = {
      ...content,
      ...kept,
      changedIn: after && added.length + removed.length === 0 ? after.position.changedIn : version,
      table: before?.table ?? randomUUID(),
      attempt,
      at,
      operation,
      hasHadLocalTimes: before?.hasHadLocalTimes ?? (hasLocalTimes(content) || undefined),
      files: filesDigest(files),
    };
    job.signal.throwIfAborted();
    return { version, position, added, removed, recounted, files };
  };
  const next = await prepare().catch(async (error: unknown) => {
    await into.abandon().catch(() => {});
    throw error;
  });

  const isCreated = await createCommit(root, next, after?.position.schema.id !== content.schema.id);
  if (!isCreated && (await findCommit(root, version))?.position.attempt !== attempt)
    return into.abandon().then(() => undefined);
  // The version's number is free again once it has expired, which a worker that was frozen may not know.
  if ((await lastCheckpoint(root)) > version) return undefined;
  await publish(root, next, job);
  return next;
}

/** It can be cut off and run again, also by two at once. The hint is written last, and says that all is done. */
export async function publish(root: StorePath, lake: LakeVersion, job: Job): Promise<void> {
  const { version, position, added } = lake;
  const needsCheckpoint = version > 0 && (version % checkpointEvery === 0 || position.keptFrom === version);
  const deleteLeftovers = async (): Promise<void> => {
    const named = new Set(added.map(({ path }) => path));
    const folder = root.at(addedFolder(version));
    await folder.delete(
      (await folder.list())
        .map(({ path }) => path)
        .filter((name) => !named.has(`${addedFolder(version)}/${name}`)),
    );
  };
  await both(
    writeIceberg(root, lake),
    both(deleteLeftovers(), needsCheckpoint ? writeCheckpoint(root, lake, job) : Promise.resolve()),
  );
  if (position.expires) await deleteExpired(root, position.keptFrom, job);
  if (((await readHint(root)) ?? -1) < version) await writeHint(root, version);
}

async function requireSafeStore(probe: StorePath): Promise<void> {
  await probe.writeJson({});
  await requirePutIfAbsent(probe.store, probe.path);
}
