import { z } from 'zod';
import type { Problem } from '../../settings/parse.ts';

const unused = z.string().optional();

/** Google's other kinds of credentials name files, URLs and programs, which its library would read, call and run. */
const serviceAccountKey = z.strictObject({
  type: z.literal('service_account'),
  client_email: z.string().min(1),
  private_key: z.string().min(1),
  token_uri: z
    .enum(['https://oauth2.googleapis.com/token', 'https://accounts.google.com/o/oauth2/token'])
    .optional(),
  universe_domain: z.literal('googleapis.com').optional(),
  project_id: unused,
  private_key_id: unused,
  client_id: unused,
  auth_uri: unused,
  auth_provider_x509_cert_url: unused,
  client_x509_cert_url: unused,
});

export function keyProblems(credentials: string | undefined): Problem[] {
  const message = "must be the JSON text of a service account's key, as Google gives it";
  return parseKey(credentials) ? [] : [{ path: ['credentials'], message }];
}

/** Also the private key inside, as a message may quote that alone. */
export function keySecrets(credentials: string | undefined): (string | undefined)[] {
  return [credentials, parseKey(credentials)?.private_key];
}

function parseKey(credentials = ''): z.output<typeof serviceAccountKey> | undefined {
  try {
    return serviceAccountKey.parse(JSON.parse(credentials));
  } catch {
    return undefined;
  }
}
