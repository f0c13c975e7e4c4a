import { z } from 'zod';
import { notRunning } from '../client/client-error.ts';
import type { LugeClient } from '../client/luge-client.ts';
import type { ShareClient } from '../client/share-client.ts';
import type { Connections } from '../connectors/connections.ts';
import { fromFailure, toFailure } from '../core/errors.ts';
import { requireSettings } from '../settings/parse.ts';
import type { Role } from './access.ts';
import type { ActionLog } from './action-log.ts';
import type { Catalogs } from './catalogs.ts';
import { recorded, type ActionDescription } from './recording.ts';
import { unrecorded } from './schemas/actions.ts';

/** What the routes work with. */
export interface Backend {
  readonly client: LugeClient;
  readonly connections: Connections;
  readonly catalogs: Catalogs;
  readonly actions: ActionLog;
  readonly role: Role;
  /** Where recipients find the Delta Sharing server, if it runs beside this one. */
  readonly sharingUrl?: string;
  /** The shares of the config file, which may be running before Temporal lists them. */
  readonly expected: readonly string[];
}

/** One operation of the API. Its schemas check requests, type the handler, and make the OpenAPI document. */
export interface Route {
  readonly id: string;
  readonly method: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  /** Such as `/shares/:share`. */
  readonly path: string;
  readonly summary: string;
  /** The query of a GET, and the body of anything else. */
  readonly input?: z.ZodObject;
  readonly answer: z.ZodType;
  handle(backend: Backend, names: PathParams, input: unknown): Promise<unknown>;
}

/** The names in the path. */
export interface PathParams {
  readonly share: string;
  readonly table: string;
  readonly destination: string;
}

interface Definition<Input extends z.ZodObject, Answer extends z.ZodObject> extends Omit<Route, 'handle'> {
  readonly input?: Input;
  readonly answer: Answer;
  /** For an operation that changes anything: how it stands in the share's record of actions. */
  readonly recordAs?: (names: PathParams, input: z.output<Input>) => ActionDescription;
  handle(backend: Backend, names: PathParams, input: z.output<Input>): Promise<z.output<Answer>>;
}

export function route<Input extends z.ZodObject, Answer extends z.ZodObject>(
  definition: Definition<Input, Answer>,
): Route {
  const { answer, recordAs } = definition;
  const schema = (definition.input ?? z.object({})) as Input;
  return {
    ...definition,
    answer: recordAs ? answer.extend({ unrecorded }) : answer,
    async handle(backend, names, given) {
      const input = requireSettings(schema, given ?? {});
      const act = (): Promise<z.output<Answer>> => definition.handle(backend, names, input);
      if (!recordAs) return act();
      await runningShare(backend, names.share);
      return recorded(backend, names.share, recordAs(names, input), act);
    },
  };
}

/** A share that has ended still answers queries, as if it ran. */
export async function runningShare({ client }: Backend, name: string): Promise<ShareClient> {
  const share = client.share(name);
  if (await share.isRunning()) return share;
  throw fromFailure({ ...toFailure(notRunning(name)), code: 'not-found' });
}
