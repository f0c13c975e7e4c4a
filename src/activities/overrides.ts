import { Context } from '@temporalio/activity';
import { keepInStore } from '../overrides/keep.ts';
import type { RunningOverrides } from '../scheduler/overrides.ts';
import { shareWorkflowId } from '../scheduler/workflow-ids.ts';
import type { Activity } from './wrapper.ts';

/** It asks the share for them: an input could be out of date by the time that a worker takes it. */
export const keepOverrides: Activity<{ share: string }, void> = ({ share }, { connections, job }) => {
  const { client } = Context.current();
  const handle = client.workflow.getHandle(shareWorkflowId(share));
  return keepInStore(connections, () =>
    client.withAbortSignal(job.signal, () => handle.query<RunningOverrides>('overrides')),
  );
};
