import { keepInStore } from '../overrides/keep.ts';
import { queries } from '../workflows/messages.ts';
import { callShare } from './call-share.ts';
import type { Activity } from './wrapper.ts';

/** It asks the share for them: an input could be out of date by the time that a worker takes it. */
export const keepOverrides: Activity<{ share: string }, void> = ({ share }, context) =>
  keepInStore(context.connections, () =>
    callShare(context, share, (workflow) => workflow.query(queries.overrides)),
  );
