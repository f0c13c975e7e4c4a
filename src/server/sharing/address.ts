import { LugeError } from '../../core/errors.ts';
import { isLoopback } from '../access.ts';

export const usualAddress = { host: '127.0.0.1', port: 5844 };

/** Where recipients find the server, with no slash at its end, if the option or LUGE_SHARING_URL says so. */
export function publicUrlOf(given: string | undefined): string | undefined {
  const text = given ?? (process.env.LUGE_SHARING_URL || undefined);
  if (text === undefined) return undefined;
  const url = URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol) || url.href !== url.origin + url.pathname)
    throw new LugeError(
      'usage',
      "The sharing server's public URL is not an http or https URL, or has a user or a query.",
      'Write it as https://sharing.example.com.',
    );
  return url.href.replace(/\/+$/, '');
}

export function plainTextWarning(endpoint: string): string | undefined {
  const { protocol, hostname } = new URL(endpoint);
  if (protocol === 'https:' || isLoopback(hostname)) return undefined;
  return `Tokens travel unencrypted to ${endpoint}. Put a proxy with TLS before the server, and give its https URL.`;
}
