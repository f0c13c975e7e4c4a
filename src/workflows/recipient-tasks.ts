import type { TaskInput } from '../scheduler/recipient-work.ts';
import { activities } from './activities.ts';

/** A run that adopts a task tells its end from its result. */
interface TaskDone {
  readonly kind: 'done';
}

/** Splits the tables that have changed among the share's tenants. */
export async function splitTables(input: TaskInput): Promise<TaskDone> {
  await activities.splitTables(input);
  return { kind: 'done' };
}

/** Brings a batch of recipients up to date. Each one's result goes to the share's store. */
export async function serveRecipients(input: TaskInput): Promise<TaskDone> {
  await activities.serveRecipients(input);
  return { kind: 'done' };
}
