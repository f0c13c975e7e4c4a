// Child workflows that outlive the run which started them.
import {
  ChildWorkflowCancellationType,
  getExternalWorkflowHandle,
  ParentClosePolicy,
  startChild,
  workflowInfo,
  type ChildWorkflowHandle,
  type Workflow,
} from '@temporalio/workflow';
import { searchAttributesOf, shareAttribute } from '../scheduler/search-attributes.ts';

export function startLastingChild<Input>(
  workflow: (input: Input) => Promise<unknown>,
  workflowId: string,
  input: NoInfer<Input>,
  table?: string,
): Promise<ChildWorkflowHandle<Workflow>> {
  // The share has its own only where the server has both.
  const share = workflowInfo().typedSearchAttributes.get(shareAttribute);
  return startChild<Workflow>(workflow, {
    workflowId,
    parentClosePolicy: ParentClosePolicy.ABANDON,
    cancellationType: ChildWorkflowCancellationType.ABANDON,
    args: [input],
    typedSearchAttributes: share === undefined ? undefined : searchAttributesOf(share, table),
  });
}

/** It may have ended already. */
export function cancelChild(workflowId: string): Promise<void> {
  return getExternalWorkflowHandle(workflowId)
    .cancel()
    .catch(() => {});
}
