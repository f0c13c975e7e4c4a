import { ApplicationFailure, isCancellation, workflowInfo } from '@temporalio/workflow';
import type { ErasureName } from '../core/erasure.ts';
import type { Failure } from '../core/errors.ts';
import { formatCount } from '../core/quantities.ts';
import { activities, scheduleActivities } from './activities.ts';
import { failureIn, finalFailure } from './failures.ts';

/**
 * One try at an erasure, from the stage that the store says it has reached. It fails while anything is left that a
 * later try may reach, and Temporal then runs it again.
 */
export async function erase(erasure: ErasureName): Promise<void> {
  if (workflowInfo().attempt > 1) await scheduleActivities.awaitWorker();
  const failure = await goOn(erasure).catch((error: unknown) => {
    if (isCancellation(error)) throw error;
    return failureIn(error);
  });
  // The source has the rows, so there is nothing to wait for.
  const isRefused = failure?.code === 'not-deleted';
  if (failure && !isRefused) throw ApplicationFailure.retryable(failure.message, failure.code, failure.hint);
  await activities.endErasure(erasure);
  if (failure) throw finalFailure(failure);
}

async function goOn(erasure: ErasureName): Promise<Failure | undefined> {
  const stage = await activities.erasureStage(erasure);
  if (stage === undefined) return undefined;
  if (stage === 'asked') {
    await activities.awaitShare({ ...erasure, action: 'sync' });
    await activities.planRows(erasure);
  }
  if (stage !== 'cleared') {
    await activities.awaitShare({ ...erasure, action: 'compact' });
    // This lets the new versions be split among tenants, and drops the keys that change tracking has delivered.
    await activities.awaitShare({ ...erasure, action: 'sync' });
    await activities.eraseFromStore(erasure);
  }
  const left = await activities.eraseFromDestinations(erasure);
  const message = `Some of the rows may be left in ${formatCount(left, 'place')}.`;
  return left > 0 ? { code: 'unavailable', message, hint: 'The receipt names them.' } : undefined;
}
