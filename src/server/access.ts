// Who may reach the console.
import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { LugeError, type Failure } from '../core/errors.ts';

export interface Access {
  /** The address to listen on. */
  readonly host: string;
  readonly token?: string;
  /** For people who only watch. */
  readonly readToken?: string;
  /** Where browsers find the console, if a proxy stands before it. */
  readonly publicUrl?: string;
}

/** A watcher changes nothing, and sees no value of any row. */
export type Role = 'operator' | 'watcher';

export interface Request {
  readonly method: string;
  readonly headers: IncomingHttpHeaders;
}

export interface Refusal {
  readonly status: 401 | 403;
  readonly error: Failure;
}

const shortestToken = 16;

export function requireSafeAccess({ host, token, readToken, publicUrl }: Access): void {
  const hint = `Set LUGE_CONSOLE_TOKEN to ${shortestToken} or more random characters, as "openssl rand -hex 24" gives.`;
  if (publicUrl !== undefined && !/^https?:$/.test(URL.parse(publicUrl)?.protocol ?? ''))
    throw new LugeError('usage', `"${publicUrl}" is not a URL.`, 'Write it as https://luge.example.com.');
  if (token === undefined && (publicUrl !== undefined || !isLoopback(host)))
    throw new LugeError(
      'usage',
      `On ${publicUrl ?? host} others can reach the console, so it needs a token.`,
      hint,
    );
  if (readToken !== undefined && (token ?? readToken) === readToken)
    throw new LugeError('usage', 'A read-only token needs a full token that differs from it.', hint);
  for (const [name, given] of Object.entries({ token, 'read-only token': readToken }))
    if (given !== undefined && (given.length < shortestToken || /[^!-~]/.test(given)))
      throw new LugeError(
        'usage',
        `The console's ${name} is too short, or is not plain ASCII without spaces.`,
        given === token ? hint : hint.replace('_TOKEN', '_READ_TOKEN'),
      );
}

/**
 * Keeps other sites' pages out. Such a page can point a name of its own at loopback, which shows in `Host`,
 * or send to ours, which shows in `Origin`. Off loopback the names are unknown, and the token keeps it out.
 */
export function refuseStrangers(access: Access, { headers }: Request): Refusal | undefined {
  const { host, origin } = headers;
  const published = access.publicUrl === undefined ? undefined : new URL(access.publicUrl);
  const name = /^(\[[^\]]*\]|[^:]*)(:\d+)?$/.exec(host ?? '')?.[1] ?? '';
  if (isLoopback(access.host) && !isLoopback(name) && host !== published?.host)
    return forbidden('The console does not answer to this host name.');
  if (origin !== undefined && URL.parse(origin)?.host !== (host ?? '') && origin !== published?.origin)
    return forbidden("The console does not answer other sites' pages.");
  return undefined;
}

/** Whatever acts or shows rows is not a GET, so a new route is closed to the read-only token by its method. */
export function refuseApiCall(access: Access, { method, headers }: Request): Refusal | undefined {
  // A browser sends no Origin with the GET for an image or a script.
  if (/^(cross|same)-site$/.test(String(headers['sec-fetch-site'])))
    return forbidden("The console does not answer other sites' pages.");
  const role = roleOf(access, headers);
  if (role === 'operator' || (role === 'watcher' && method === 'GET')) return undefined;
  if (role === 'watcher') return forbidden('This token is read-only.', "Use the console's full token.");
  const message = bearerToken(headers) ? "That is not the console's token." : 'This console needs its token.';
  return {
    status: 401,
    error: { code: 'login-failed', message, hint: 'Send "Authorization: Bearer <token>".' },
  };
}

/** Undefined for someone who may not come in. */
export function roleOf({ token, readToken }: Access, headers: IncomingHttpHeaders): Role | undefined {
  const isGiven = (known: string): boolean => timingSafeEqual(digest(bearerToken(headers)), digest(known));
  if (token === undefined || isGiven(token)) return 'operator';
  return readToken !== undefined && isGiven(readToken) ? 'watcher' : undefined;
}

/** Empty if there is none. */
export function bearerToken({ authorization = '' }: IncomingHttpHeaders): string {
  return /^Bearer (.*)$/i.exec(authorization)?.[1] ?? '';
}

function forbidden(
  message: string,
  hint = 'Open the address that Luge printed. Behind a proxy, give --public-url.',
): Refusal {
  return { status: 403, error: { code: 'access-denied', message, hint } };
}

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}

function digest(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}
