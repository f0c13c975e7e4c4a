// Making a recipient's token, for the command and for the console.
import type { Connections } from '../../connectors/connections.ts';
import { LugeError } from '../../core/errors.ts';
import { matchName } from '../../core/names.ts';
import { parseDuration } from '../../core/quantities.ts';
import type { Share } from '../../settings/share.ts';
import type { Destination } from '../../settings/shared-table.ts';
import { lakeDestinations, tablesOf } from '../../sharing/offer.ts';
import { destinationNameOf, Tokens, type TokenRecord } from '../../sharing/tokens.ts';
import { isLoopback } from '../access.ts';
import { plainTextWarning, usualAddress } from './address.ts';

export interface TokenFacts {
  readonly id: string;
  readonly destination?: string;
  readonly createdAt: string;
  readonly expiresAt: string;
  readonly isExpired: boolean;
}

export interface MadeProfile {
  /** The protocol's profile file. It holds the token. */
  readonly profile: {
    readonly shareCredentialsVersion: 1;
    readonly endpoint: string;
    readonly bearerToken: string;
    readonly expirationTime: string;
  };
  readonly token: TokenFacts;
  readonly warnings: readonly string[];
}

const longestLifetime = '730d';

/** In milliseconds. */
export function tokenLifetime(expires: string): number {
  const lifetimeMs = parseDuration(expires);
  if (lifetimeMs >= 1000 && lifetimeMs <= parseDuration(longestLifetime)) return lifetimeMs;
  throw new LugeError(
    'usage',
    `A token cannot last "${expires}".`,
    `Give it a lifetime from 1s to ${longestLifetime}, such as 30d.`,
  );
}

/** The share is the roster's, with all its destinations. */
export async function makeProfile(
  connections: Connections,
  share: Share,
  name: string,
  lifetimeMs: number,
  endpoint = `http://${usualAddress.host}:${usualAddress.port}`,
): Promise<MadeProfile> {
  const destination = lakeNamed(name, share);
  // A connection that cannot sign is better found now than by the recipient.
  await (await connections.open('store', destination.connection)).signUrl?.('check', Date.now() + 60_000);
  const tokens = await Tokens.open(connections, share);
  const { token: bearerToken, record } = await tokens.create(destination.name, lifetimeMs);
  const token = describeToken(share, record);
  const warnings = [
    isLoopback(new URL(endpoint).hostname)
      ? "The profile works only on this machine. For others, set LUGE_SHARING_URL to the sharing server's public URL."
      : plainTextWarning(endpoint),
    ...tablesOf(share, destination).unnamed.map(
      (table) =>
        `"${table.name}" is not served, as "${table.servedName}" would name two tables. Rename it with "as".`,
    ),
  ].filter((warning) => warning !== undefined);
  const profile = {
    shareCredentialsVersion: 1 as const,
    endpoint,
    bearerToken,
    expirationTime: token.expiresAt,
  };
  return { profile, token, warnings };
}

export function lakeNamed(name: string, share: Share): Destination {
  const hint = 'Delta Sharing serves a destination with "format: { type: lake }".';
  if (Object.hasOwn(share.destinations, name) && share.destinations[name]!.format?.type !== 'lake')
    throw new LugeError('usage', `Destination "${name}" is not a lake.`, hint);
  return matchName(name, {
    among: lakeDestinations(share),
    spellings: (destination) => [destination.name],
    code: 'usage',
    missing: `Share "${share.name}" has no lake destination`,
    hint,
  });
}

export function describeToken(share: Share, record: TokenRecord): TokenFacts {
  return {
    id: record.id,
    destination: destinationNameOf(share, record),
    createdAt: new Date(record.createdAt).toISOString(),
    expiresAt: new Date(record.expiresAt).toISOString(),
    isExpired: record.expiresAt <= Date.now(),
  };
}
