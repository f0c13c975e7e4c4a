import type { Activities } from '../activities/index.ts';
import { activitiesOf } from './activities.ts';

type ReadRange = Activities['readRange'];

/** Has one worker stage a range of a snapshot. The sync that asked for it reads the range itself if this fails. */
export function readRange(worker: string, task: Parameters<ReadRange>[0]): ReturnType<ReadRange> {
  return activitiesOf(worker).readRange(task);
}
