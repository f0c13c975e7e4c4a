// A token is `luge_<share id>_<random>`. The store has its hash, and every request reads that, so deleting it ends it.
import { createHash, randomBytes } from 'node:crypto';
import type { Connections } from '../connectors/connections.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { unlessDamaged } from '../log/damage.ts';
import type { StorePath } from '../log/store-path.ts';
import type { Share } from '../settings/share.ts';
import { digest } from '../system/digest.ts';
import { shareId, sharingFolder } from './sharing-folder.ts';
import { newUrlKey, type UrlKey } from './url-key.ts';

export interface TokenRecord {
  /** The start of `hash`. It is no secret. */
  readonly id: string;
  readonly hash: string;
  /** See `destinationId`. */
  readonly destination: string;
  /** Epoch milliseconds. */
  readonly createdAt: number;
  readonly expiresAt: number;
  readonly urlKey: UrlKey;
}

/** Every request looks a name up, among what may be thousands. */
const namesById = new WeakMap<Share, ReadonlyMap<string, string>>();

const idLength = 16;
export const tokenIdPattern = new RegExp(`^[\\da-f]{${idLength}}$`);

export function destinationId(share: Share, destination: string): string {
  return digest([share.name, destination]);
}

/** The name of the destination that a token was made for, if the share still has it. */
export function destinationNameOf(share: Share, { destination }: TokenRecord): string | undefined {
  const names =
    namesById.get(share) ??
    new Map(Object.keys(share.destinations).map((name) => [destinationId(share, name), name]));
  namesById.set(share, names);
  return names.get(destination);
}

/** Where to look for a token's record, and the hash that it must have. Undefined for text that is no token. */
export function parseToken(token: string): { shareId: string; id: string; hash: string } | undefined {
  const [, shareId] = /^luge_([\da-f]+)_[\da-f]{64}$/.exec(token) ?? [];
  if (!shareId) return undefined;
  const hash = createHash('sha256').update(token).digest('hex');
  return { shareId, id: hash.slice(0, idLength), hash };
}

/** One share's tokens. */
export class Tokens {
  private constructor(
    private readonly share: Share,
    private readonly folder: StorePath,
  ) {}

  static async open(connections: Connections, share: Share): Promise<Tokens> {
    return new Tokens(share, (await sharingFolder(connections, share)).at('tokens'));
  }

  /** The token itself is known only to the caller. */
  async create(destination: string, lifetimeMs: number): Promise<{ token: string; record: TokenRecord }> {
    const token = `luge_${shareId(this.share)}_${randomBytes(32).toString('hex')}`;
    const { id, hash } = parseToken(token)!;
    const createdAt = Date.now();
    const record = {
      id,
      hash,
      destination: destinationId(this.share, destination),
      createdAt,
      expiresAt: createdAt + lifetimeMs,
      urlKey: newUrlKey(token),
    };
    await this.folder.at(`${id}.json`).writeJson(record);
    return { token, record };
  }

  /** It may have expired. A damaged record lets nobody in. */
  find(id: string): Promise<TokenRecord | undefined> {
    return this.folder.at(`${id}.json`).readJson<TokenRecord>().catch(unlessDamaged);
  }

  /** The oldest first. */
  async list(): Promise<TokenRecord[]> {
    const ids = (await this.folder.list()).map(({ path }) => path.replace(/\.json$/, ''));
    const records = await mapConcurrently(ids, 16, (id) => this.find(id));
    return records.flatMap((record) => record ?? []).sort((a, b) => a.createdAt - b.createdAt);
  }

  /** Gives those that it ended. */
  async revoke(matches: (record: TokenRecord) => boolean): Promise<TokenRecord[]> {
    const ended = (await this.list()).filter(matches);
    await this.folder.delete(ended.map(({ id }) => `${id}.json`));
    return ended;
  }
}
