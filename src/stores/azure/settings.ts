import { z } from 'zod';
import { bucketSettings, endpoint } from '../bucket/settings.ts';

const secret = z.string().min(1).optional();

export const azureSettings = z
  .strictObject({
    type: z.literal('azure'),
    container: z.string().regex(/^[a-z\d][a-z\d-]{2,62}$/, {
      error: 'must be 3 to 63 small letters, digits and hyphens: a path inside goes in "prefix"',
    }),
    ...bucketSettings.shape,
    account: z
      .string()
      .regex(/^[a-z\d]{3,24}$/, {
        error: "must be the storage account's name: 3 to 24 small letters and digits",
      })
      .optional(),
    endpoint: endpoint.optional().describe("The account's blob endpoint, for another cloud or Azurite"),
    accountKey: secret,
    sasToken: secret,
    connectionString: secret.describe('In place of account, endpoint, accountKey and sasToken'),
  })
  .superRefine((settings, context) => {
    const problem = (key: string, message: string): void =>
      context.addIssue({ code: 'custom', path: [key], message });
    if (settings.accountKey && settings.sasToken)
      problem('sasToken', 'cannot be given together with "accountKey"');
    if (!settings.account && !settings.connectionString)
      problem('account', 'is needed, or else "connectionString"');
    for (const key of ['account', 'endpoint', 'accountKey', 'sasToken'] as const) {
      if (settings[key] && settings.connectionString)
        problem(key, 'cannot be given together with "connectionString"');
    }
  });

export type AzureSettings = z.output<typeof azureSettings>;

/** Also the key or signature inside a longer secret, as a message may quote that alone. */
export function azureSecrets({
  accountKey,
  sasToken,
  connectionString,
}: AzureSettings): (string | undefined)[] {
  const inner = [...`${sasToken};${connectionString}`.matchAll(/(?:\bsig|AccountKey)=([^&;]+)/gi)];
  return [connectionString, sasToken, accountKey, ...inner.map(([, value]) => value)];
}

/** The endpoint, the account and the container, however the settings give them. */
export function azureContainer({
  endpoint,
  account,
  connectionString = '',
  container,
}: AzureSettings): (string | undefined)[] {
  return [
    endpoint ?? /\bBlobEndpoint=([^;?]*)/i.exec(connectionString)?.[1],
    account ?? /\bAccountName=([^;]*)/i.exec(connectionString)?.[1],
    container,
  ];
}
