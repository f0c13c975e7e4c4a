import { unescape } from 'node:querystring';
import { z } from 'zod';
import type { AddressGuard } from '../../system/address-guard.ts';
import { maxConnections } from '../cap.ts';
import { parameterProblem } from './connection/parameters.ts';
import { parseUrl, splitUrl, type Parameters } from './connection/url.ts';

const urlForm =
  'must be like postgres://user:password@host:5432/database, with any of / ? @ % in the password percent-encoded';

/** What every server that speaks Postgres's protocol is reached by. */
export const serverFields = {
  url: z.string().superRefine((url, context) => {
    const given = parseUrl(url);
    const problem = given && !/[^\d, ]/.test(given.port ?? '') ? parameterProblem(given) : urlForm;
    if (problem) context.addIssue(problem);
  }),
  maxConnections,
};

export const postgresSettings = z.strictObject({
  type: z.literal('postgres'),
  ...serverFields,
  readers: z
    .int()
    .min(1)
    .max(32)
    .optional()
    .describe(
      "The connections that read one large table side by side: the worker's cores, up to 4, by default",
    ),
});

export interface ServerSettings extends z.output<z.ZodObject<typeof serverFields>> {
  /** What this kind of server is reached with, unless the user names an `sslmode`. */
  readonly tlsDefaults?: Parameters;
  /** Set for a recipient's own connection. */
  readonly guard?: AddressGuard;
}
export type PostgresSettings = z.output<typeof postgresSettings>;

/** The passwords in a URL, as written and as meant. */
export function urlSecrets({ url }: Pick<ServerSettings, 'url'>): string[] {
  return (splitUrl(url) ?? [])
    .filter(([name]) => name.endsWith('password'))
    .flatMap(([, password]) => [password, unescape(password)]);
}
