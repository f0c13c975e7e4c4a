import { GoogleAuth, OAuth2Client, type AuthClient, type JWTInput } from 'google-auth-library';
import { LugeError, messageOf } from '../../core/errors.ts';
import { readText } from '../../system/read-text.ts';
import { resolvePath } from '../../system/resolve-path.ts';
import type { OpenContext } from '../connector.ts';
import type { BigQuerySettings } from './settings.ts';

/** A table on Google Sheets or Drive is read with the caller's own token. */
const scopes = ['cloud-platform', 'drive.readonly'].map((name) => `https://www.googleapis.com/auth/${name}`);

/** One client for both APIs. Only where the settings name no credentials does Google's library look for some. */
export async function signIn(settings: BigQuerySettings, context: OpenContext): Promise<AuthClient> {
  const { project, accessToken, keyFile } = settings;
  if (accessToken) return new OAuth2Client({ credentials: { access_token: accessToken } });
  try {
    const file = keyFile && resolvePath(context.directory, keyFile);
    const text = file ? await readText(file) : settings.credentials;
    const credentials = text === undefined ? undefined : parseKey(text, file ?? '"credentials"');
    return await new GoogleAuth({ projectId: project, scopes, credentials }).getClient();
  } catch (error) {
    throw new LugeError(
      'login-failed',
      `Connection "${context.name}" has no usable Google credentials: ${messageOf(error)}`,
      'Set "keyFile" to the JSON key of a service account, or run "gcloud auth application-default login".',
    );
  }
}

function parseKey(text: string, origin: string): JWTInput {
  try {
    return { ...(JSON.parse(text) as JWTInput) };
  } catch {
    // The parser's own message would quote the key.
    throw new Error(`${origin} is not JSON.`);
  }
}
