import { ServiceError, WorkflowNotFoundError, type WorkflowHandle } from '@temporalio/client';
import { fromFailure, LugeError, messageOf } from '../core/errors.ts';
import { shareWorkflowId } from '../scheduler/workflow-ids.ts';
import { failureIn } from '../workflows/failures.ts';
import type { WorkerContext } from './wrapper.ts';

/** Queries or updates a share's workflow from an activity. It gives up when the activity is stopped. */
export async function callShare<T>(
  { client, job }: WorkerContext,
  share: string,
  call: (workflow: WorkflowHandle) => Promise<T>,
): Promise<T> {
  job.signal.throwIfAborted();
  try {
    return await client.withAbortSignal(job.signal, () =>
      call(client.workflow.getHandle(shareWorkflowId(share))),
    );
  } catch (error) {
    if (error instanceof WorkflowNotFoundError)
      throw new LugeError(
        'not-found',
        `Share "${share}" is no longer running.`,
        'Start it with "luge apply".',
      );
    if (!(error instanceof ServiceError)) throw fromFailure(failureIn(error));
    throw new LugeError(
      'unavailable',
      `Share "${share}" did not answer: ${messageOf(error.cause ?? error)}`,
      'Try again.',
    );
  }
}
