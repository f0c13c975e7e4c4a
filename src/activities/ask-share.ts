import { setTimeout } from 'node:timers/promises';
import type { Report } from '../scheduler/status.ts';
import type { Answer, Request } from '../workflows/messages.ts';

/** Sends a share a request, by a function that runs an update of its workflow. There is a report if it was to wait. */
export async function askShare(
  update: (name: string, argument: unknown) => Promise<Answer>,
  request: Request,
  signal?: AbortSignal,
): Promise<Report | undefined> {
  let answer = await update('request', request);
  while (request.wait && !answer.report) {
    // The share is continuing as new, or has as many waiters as it can hold.
    await setTimeout(200, undefined, { signal });
    answer = await update('wait', answer.receipt);
  }
  return answer.report;
}
