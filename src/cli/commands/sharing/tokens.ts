import { loadConfig } from '../../../config/load-config.ts';
import { Connections } from '../../../connectors/connections.ts';
import { LugeError } from '../../../core/errors.ts';
import { formatCount } from '../../../core/quantities.ts';
import { Roster } from '../../../recipients/roster.ts';
import { publicUrlOf } from '../../../server/sharing/address.ts';
import { describeToken, lakeNamed, makeProfile, tokenLifetime } from '../../../server/sharing/profile.ts';
import type { Share } from '../../../settings/share.ts';
import { destinationId, Tokens } from '../../../sharing/tokens.ts';
import type { TargetOptions } from '../../options.ts';
import { print, printJson, tabulate, visible, warningLine } from '../../output.ts';
import { shareNamed } from '../../target.ts';

interface ProfileOptions extends TargetOptions {
  readonly destination: string;
  readonly expires: string;
  readonly publicUrl?: string;
}

/** Standard output has the profile alone, so that it can be sent to a file. */
export async function profile(name: string, options: ProfileOptions): Promise<void> {
  const [lifetimeMs, endpoint] = [tokenLifetime(options.expires), publicUrlOf(options.publicUrl)];
  await withTokens(name, options, async (_, share, connections) => {
    const made = await makeProfile(connections, share, options.destination, lifetimeMs, endpoint);
    const { id, destination, expiresAt } = made.token;
    printJson(made.profile);
    const closing = visible(
      `Made token ${id} for ${destination}, until ${expiresAt}. It is not shown again.`,
    );
    process.stderr.write(`${[closing, ...made.warnings.map(warningLine)].join('\n')}\n`);
  });
}

export function list(name: string, options: TargetOptions): Promise<void> {
  return withTokens(name, options, async (tokens, share) => {
    const only = options.destination === undefined ? undefined : lakeNamed(options.destination, share).name;
    const found = (await tokens.list())
      .map((record) => describeToken(share, record))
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
    if (options.json) printJson({ revoked: ended.map((record) => describeToken(share, record)) });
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
