// Child workflows that outlive the run which started them.
import {
  ChildWorkflowCancellationType,
  getExternalWorkflowHandle,
  ParentClosePolicy,
  startChild,
  type ChildWorkflowHandle,
  type Workflow,
} from '@temporalio/workflow';

export function startLastingChild<Input>(
  workflow: (input: Input) => Promise<unknown>,
  workflowId: string,
  input: NoInfer<Input>,
): Promise<ChildWorkflowHandle<Workflow>> {
  return startChild<Workflow>(workflow, {
    workflowId,
    parentClosePolicy: ParentClosePolicy.ABANDON,
    cancellationType: ChildWorkflowCancellationType.ABANDON,
    args: [input],
  });
}

/** It may have ended already. */
export function cancelChild(workflowId: string): Promise<void> {
  return getExternalWorkflowHandle(workflowId)
    .cancel()
    .catch(() => {});
}
