import type { ErasureName, ErasureReceipt } from '../core/erasure.ts';
import { toFailure, type Failure } from '../core/errors.ts';
import type { Erasure } from '../erasure/erasure.ts';
import { erasureWorkflowId, taskQueue } from '../scheduler/workflow-ids.ts';
import type { Temporal } from '../worker/temporal.ts';
import { clientError } from './client-error.ts';

export interface ErasureOutcome {
  /** Absent until the destinations have been tried. */
  readonly receipt?: ErasureReceipt;
  /** Why it has not ended, or was refused. */
  readonly failure?: Failure;
  /** Whether Luge goes on trying. */
  readonly isUnfinished: boolean;
}

/** Tries an erasure now, in place of any try that runs or waits, and gives what came of that. Later tries follow by themselves. */
export async function runErasure(
  { client }: Temporal,
  share: string,
  erasure: Erasure,
): Promise<ErasureOutcome> {
  const failure = await client.workflow
    .execute('erase', {
      workflowId: erasureWorkflowId(share, erasure.id),
      taskQueue,
      args: [{ share, id: erasure.id } satisfies ErasureName],
      workflowIdConflictPolicy: 'TERMINATE_EXISTING',
      retry: { initialInterval: '10s', maximumInterval: '10m' },
      followRuns: false,
    })
    .then(
      () => undefined,
      (error: unknown) => toFailure(clientError(error, share)),
    );
  return { receipt: await erasure.receipt(), failure, isUnfinished: (await erasure.stage()) !== undefined };
}
