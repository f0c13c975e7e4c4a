import {
  IdempotencyStrategy,
  RETRYABLE_ERR_FN_DEFAULT,
  Storage,
  type StorageOptions,
} from '@google-cloud/storage';
import { LugeError, messageOf } from '../../core/errors.ts';
import { readText } from '../../system/read-text.ts';
import { timeoutOf } from '../bucket/settings.ts';
import { statusOf } from './gcs-error.ts';
import type { GcsSettings } from './settings.ts';

/** An emulator takes any key, and the machine's own credentials are not for a plain connection. */
export function isEmulated({ keyFile, credentials, endpoint }: GcsSettings): boolean {
  return !keyFile && !credentials && /^http:/.test(endpoint ?? process.env.STORAGE_EMULATOR_HOST ?? '');
}

export async function createClient(settings: GcsSettings): Promise<Storage> {
  const credentials = await credentialsOf(settings);
  return new Storage({
    credentials,
    apiEndpoint: settings.endpoint,
    useAuthWithCustomEndpoint: true,
    clientOptions: isEmulated(settings) ? { apiKey: 'none' } : undefined,
    // No request needs a project, but without one the SDK goes looking for it.
    projectId: 'unused',
    timeout: timeoutOf(settings),
    // A write is only ever repeated with the same bytes.
    retryOptions: {
      idempotencyStrategy: IdempotencyStrategy.RetryAlways,
      maxRetries: 2,
      retryDelayMultiplier: 1,
      // The store has to see a 429, to slow down.
      retryableErrorFn: (error) => statusOf(error) !== 429 && RETRYABLE_ERR_FN_DEFAULT(error),
    },
  });
}

async function credentialsOf({ keyFile, credentials }: GcsSettings): Promise<StorageOptions['credentials']> {
  const hint = "Give a service account's JSON key, or a workload identity configuration.";
  const text = keyFile
    ? await readText(keyFile).catch((error: unknown) => {
        throw new LugeError('config-invalid', `Cannot read "keyFile": ${messageOf(error)}.`, hint);
      })
    : credentials;
  try {
    return text === undefined ? undefined : (JSON.parse(text.trim()) as StorageOptions['credentials']);
  } catch {
    // The parser's own message would quote the key.
    throw new LugeError('config-invalid', `${keyFile ?? '"credentials"'} does not hold JSON.`, hint);
  }
}
