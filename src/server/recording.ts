// What is recorded of a request that acts on a share.
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { ActionSubject, RecordedAction } from '../client/action-record.ts';
import type { LugeClient } from '../client/luge-client.ts';
import type { Connections } from '../connectors/connections.ts';
import { toFailure } from '../core/errors.ts';
import { limits } from '../core/limits.ts';
import type { ActionLog } from './action-log.ts';
import { failure } from './schemas/status.ts';

/** A read-only token sees it too, so it holds names and never a value of a setting or a row. */
export interface ActionDescription {
  /** Fixed words, such as "Pause". They are stored as they are. */
  readonly title: string;
  readonly tables?: string | readonly string[];
  readonly destinations?: string | readonly string[];
  readonly detail?: string;
}

const most = { names: 20, detailLength: 300 };

/** Work on several tables answers with the failures of some. */
const failedInPart = z.object({ failures: z.array(z.object({ failure })) });

/** Records the action before it begins, so that one which is cut off leaves a trace, and again with its result. */
export async function recorded(
  backend: { readonly client: LugeClient; readonly connections: Connections; readonly actions: ActionLog },
  share: string,
  { title, ...about }: ActionDescription,
  act: () => Promise<object>,
): Promise<object> {
  const action = { id: randomUUID(), at: new Date().toISOString(), title, subject: subjectOf(about) };
  const add = (result: Pick<RecordedAction, 'outcome' | 'code'>): ReturnType<ActionLog['add']> =>
    backend.actions.add(backend, share, { ...action, ...result });
  await add({ outcome: 'begun' });
  const answer = await act().catch(async (error: unknown) => {
    await add({ outcome: 'failed', code: toFailure(error).code });
    throw error;
  });
  const code = failedInPart.safeParse(answer).data?.failures[0]?.failure.code;
  return { ...answer, unrecorded: await add({ outcome: code ? 'failed' : 'done', code }) };
}

function subjectOf(about: Omit<ActionDescription, 'title'>): ActionSubject {
  const [tables, destinations] = [[about.tables ?? []].flat(), [about.destinations ?? []].flat()];
  const first = (names: string[]): string[] | undefined =>
    names.length > 0 ? names.slice(0, most.names).map((name) => name.slice(0, limits.nameLength)) : undefined;
  const beyond = (names: string[]): number => Math.max(0, names.length - most.names);
  return {
    tables: first(tables),
    destinations: first(destinations),
    others: beyond(tables) + beyond(destinations) || undefined,
    detail: about.detail?.slice(0, most.detailLength),
  };
}
