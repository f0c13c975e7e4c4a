import { loadConfig } from '../../../config/load-config.ts';
import { Connections } from '../../../connectors/connections.ts';
import { LugeError } from '../../../core/errors.ts';
import { matchName } from '../../../core/names.ts';
import { formatCount, parseDuration } from '../../../core/quantities.ts';
import { Roster } from '../../../recipients/roster.ts';
import { plainTextWarning, publicUrlOf, usualAddress } from '../../../server/sharing/address.ts';
import type { Share } from '../../../settings/share.ts';
import type { Destination } from '../../../settings/shared-table.ts';
import { lakeDestinations, tablesOf } from '../../../sharing/offer.ts';
import { destinationId, destinationNameOf, Tokens, type TokenRecord } from '../../../sharing/tokens.ts';
import type { TargetOptions } from '../../options.ts';
import { print, printJson, tabulate, visible, warningLine } from '../../output.ts';
import { shareNamed } from '../../target.ts';

interface ProfileOptions extends TargetOptions {
  readonly destination: string;
  readonly expires: string;
  readonly publicUrl?: string;
}

const longestLifetime = '730d';

/** Standard output has the profile alone, so that it can be sent to a file. */
export async function profile(name: string, options: ProfileOptions): Promise<void> {
  const lifetimeMs = parseDuration(options.expires);
  if (!(lifetimeMs >= 1000 && lifetimeMs <= parseDuration(longestLifetime)))
    throw new LugeError(
      'usage',
      `A token cannot last "${options.expires}".`,
      `Give --expires from 1s to ${longestLifetime}, such as 30d.`,
    );
  const publicUrl = publicUrlOf(options.publicUrl);
  const endpoint = publicUrl ?? `http://${usualAddress.host}:${usualAddress.port}`;
  await withTokens(name, options, async (tokens, share, connections) => {
    const destination = lakeNamed(options.destination, share);
    // A connection that cannot sign is better found now than by the recipient.
    await (await connections.open('store', destination.connection)).signUrl?.('check', Date.now() + 60_000);
    const { token, record } = await tokens.create(destination.name, lifetimeMs);
    const expirationTime = new Date(record.expiresAt).toISOString();
    printJson({ shareCredentialsVersion: 1, endpoint, bearerToken: token, expirationTime });

    const warnings = [
      publicUrl
        ? plainTextWarning(publicUrl)
        : 'The profile works only on this machine. For others, give --public-url.',
      ...tablesOf(share, destination).unnamed.map(
        (table) =>
          `"${table.name}" is not served, as "${table.servedName}" would name two tables. Rename it with "as".`,
      ),
    ].flatMap((warning) => (warning ? warningLine(warning) : []));
    const made = visible(
      `Made token ${record.id} for ${destination.name}, until ${expirationTime}. It is not shown again.`,
    );
    process.stderr.write(`${[made, ...warnings].join('\n')}\n`);
  });
}

export function list(name: string, options: TargetOptions): Promise<void> {
  return withTokens(name, options, async (tokens, share) => {
    const only = options.destination === undefined ? undefined : lakeNamed(options.destination, share).name;
    const found = (await tokens.list())
      .map((record) => describe(share, record))
      .filter(({ destination }) => only === undefined || destination === only);
    if (options.json) return printJson({ tokens: found });
    if (found.length === 0) return print('There are no tokens. "luge sharing profile" makes one.');
    const rows = found.map(({ id, destination, createdAt, expiresAt, isExpired }) => [
      id,
      destination ?? '(not in the file)',
      createdAt,
      isExpired ? `${expiresAt} (expired)` : expiresAt,
    ]);
    print(...tabulate([['ID', 'DESTINATION', 'MADE', 'EXPIRES'], ...rows]));
  });
}

export async function revoke(name: string, id: string | undefined, options: TargetOptions): Promise<void> {
  const { destination } = options;
  const hint = `"luge sharing tokens ${name}" lists them.`;
  if ((id === undefined) === (destination === undefined))
    throw new LugeError('usage', "Give either a token's id, or --destination for all of one's tokens.", hint);
  await withTokens(name, options, async (tokens, share) => {
    // By its exact name, as it may have been taken out of the file.
    const ended = await tokens.revoke((record) =>
      destination === undefined ? record.id === id : record.destination === destinationId(share, destination),
    );
    // What was typed is not repeated, as it may be the token itself.
    if (ended.length === 0 && !Object.hasOwn(share.destinations, destination ?? ''))
      throw new LugeError(
        'usage',
        `Share "${share.name}" has no token with that ${id ? 'id' : 'destination'}.`,
        hint,
      );
    if (options.json) printJson({ revoked: ended.map((record) => describe(share, record)) });
    else print(`Revoked ${formatCount(ended.length, 'token')}.`);
  });
}

async function withTokens(
  name: string,
  options: TargetOptions,
  work: (tokens: Tokens, share: Share, connections: Connections) => Promise<void>,
): Promise<void> {
  const config = await loadConfig(options.config);
  const share = shareNamed(name, config.shares);
  const connections = new Connections(config.connections, config.directory);
  try {
    const [tokens, roster] = [await Tokens.open(connections, share), await Roster.read(connections, share)];
    await roster.use((all) => work(tokens, roster.share, all));
  } finally {
    await connections.close();
  }
}

function lakeNamed(name: string, share: Share): Destination {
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

interface TokenFacts {
  readonly id: string;
  readonly destination?: string;
  readonly createdAt: string;
  readonly expiresAt: string;
  readonly isExpired: boolean;
}

function describe(share: Share, record: TokenRecord): TokenFacts {
  return {
    id: record.id,
    destination: destinationNameOf(share, record),
    createdAt: new Date(record.createdAt).toISOString(),
    expiresAt: new Date(record.expiresAt).toISOString(),
    isExpired: record.expiresAt <= Date.now(),
  };
}
