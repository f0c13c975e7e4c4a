import { z } from 'zod';
import { notRunning } from '../client/client-error.ts';
import type { LugeClient } from '../client/luge-client.ts';
import type { ShareClient } from '../client/share-client.ts';
import type { Connections } from '../connectors/connections.ts';
import { fromFailure, toFailure } from '../core/errors.ts';
import { requireSettings } from '../settings/parse.ts';
import type { Role } from './access.ts';
import type { Catalogs } from './catalogs.ts';

/** What the routes work with. */
export interface Backend {
  readonly client: LugeClient;
  readonly connections: Connections;
  readonly catalogs: Catalogs;
  readonly role: Role;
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

interface Definition<Input extends z.ZodObject, Answer extends z.ZodType> extends Omit<Route, 'handle'> {
  readonly input?: Input;
  readonly answer: Answer;
  handle(backend: Backend, names: PathParams, input: z.output<Input>): Promise<z.output<Answer>>;
}

export function route<Input extends z.ZodObject, Answer extends z.ZodType>(
  definition: Definition<Input, Answer>,
): Route {
  const schema = (definition.input ?? z.object({})) as Input;
  return {
    ...definition,
    handle: (backend, names, input) =>
      definition.handle(backend, names, requireSettings(schema, input ?? {})),
  };
}

/** A share that has ended still answers queries, as if it ran. */
export async function runningShare({ client }: Backend, name: string): Promise<ShareClient> {
  const share = client.share(name);
  if (await share.isRunning()) return share;
  throw fromFailure({ ...toFailure(notRunning(name)), code: 'not-found' });
}
