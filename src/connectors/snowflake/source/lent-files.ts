import type { Job } from '../../../core/job.ts';
import { rangeExtraction } from '../../range-extraction.ts';
import type { Extraction, ExtractRequest } from '../../source.ts';
import { Session } from '../session.ts';
import type { Account } from '../sign-in.ts';
import { contentsOf, hashingOf } from './row-hashes.ts';
import { sessionFor } from './session-for.ts';
import { partColumns } from './unload.ts';
import { WorkerRoute, type LentFiles } from './worker-route.ts';

/** Downloads some files of another worker's unload. */
export async function extractLent(
  account: Account,
  request: ExtractRequest,
  { folder, files }: LentFiles,
  job: Job,
): Promise<Extraction> {
  const { plan, markDeletes } = request;
  const session = await Session.open(account, sessionFor(plan, job));
  const route = new WorkerRoute(session, request, partColumns(plan, markDeletes), job, contentsOf(request));
  async function* parts(): Extraction['parts'] {
    for await (const group of route.deliver(folder, files)) yield* group.parts;
  }
  return rangeExtraction(parts(), { hashing: hashingOf(request), close: () => session.close() });
}
