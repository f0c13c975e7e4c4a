// How the keys that differ get from a worker to the command that asked, and to nobody else. The command makes a
// key pair that lives only in its memory. The worker seals them to its public half, and leaves them in the store.
import {
  createCipheriv,
  createDecipheriv,
  createPublicKey,
  diffieHellman,
  generateKeyPairSync,
  hkdfSync,
  type KeyObject,
} from 'node:crypto';
import { join } from 'node:path';
import type { Connections } from '../connectors/connections.ts';
import type { DifferingKeys, Verdict, VerifyRequest } from '../core/verification.ts';
import { StorePath } from '../log/store-path.ts';
import { openTableFolder } from '../log/table-folder.ts';
import type { Comparison } from './differences.ts';
import type { SharedTable } from '../settings/shared-table.ts';
import { LocalStore } from '../stores/local/local-store.ts';
import { digest } from '../system/digest.ts';

interface Sealed {
  readonly sender: string;
  readonly data: string;
  readonly tag: string;
}

/** A copy of a table: its folder, or one destination's. */
export interface TableCopy {
  readonly table: SharedTable;
  readonly destination?: string;
}

const cipher = 'aes-256-gcm';

export class SealedKeyReader {
  private readonly pair = generateKeyPairSync('x25519');
  readonly publicKey = textOf(this.pair.publicKey);

  /** Takes what a worker left for this reader, if it is still there. */
  async collect(connections: Connections, copy: TableCopy): Promise<DifferingKeys | undefined> {
    const place = await placeFor(connections, copy, this.publicKey);
    const sealed = await place.readJson<Sealed>();
    if (!sealed) return undefined;
    await place.store.delete([place.path]).catch(() => {});
    const opening = createDecipheriv(cipher, ...keyAndNonce(this.pair.privateKey, sealed.sender));
    opening.setAuthTag(Buffer.from(sealed.tag, 'base64'));
    return JSON.parse(
      Buffer.concat([opening.update(sealed.data, 'base64'), opening.final()]).toString(),
    ) as DifferingKeys;
  }
}

export async function leaveKeys(
  connections: Connections,
  copy: TableCopy,
  reader: string,
  keys: DifferingKeys,
): Promise<void> {
  const { publicKey, privateKey } = generateKeyPairSync('x25519');
  const sealing = createCipheriv(cipher, ...keyAndNonce(privateKey, reader));
  const data = Buffer.concat([sealing.update(JSON.stringify(keys)), sealing.final()]).toString('base64');
  const sealed: Sealed = { sender: textOf(publicKey), data, tag: sealing.getAuthTag().toString('base64') };
  await (await placeFor(connections, copy, reader)).writeJson(sealed);
}

/** Deletes what was left for other readers, which were stopped before they came for it. */
export async function sweepKeys(
  connections: Connections,
  table: SharedTable,
  reader?: string,
): Promise<void> {
  const folder = await keysFolder(connections, table);
  const paths = (await folder.list()).map(({ path }) => path);
  await folder.delete(paths.filter((path) => reader === undefined || !path.startsWith(digest(reader))));
}

async function placeFor(
  connections: Connections,
  { table, destination }: TableCopy,
  reader: string,
): Promise<StorePath> {
  return (await keysFolder(connections, table)).at(digest(reader), digest([reader, destination]));
}

/** A received folder is only ever read, so the config file's folder serves instead. */
async function keysFolder(connections: Connections, table: SharedTable): Promise<StorePath> {
  if (!table.received) return (await openTableFolder(connections, table)).log.at('sealed');
  return new StorePath(new LocalStore(join(connections.directory, '.luge', 'sealed')), table.share).at(
    table.name,
  );
}

/** Each message has a sender's key of its own, so the nonce can be derived with the key. */
function keyAndNonce(privateKey: KeyObject, other: string): [Buffer, Buffer] {
  const publicKey = createPublicKey({ key: { kty: 'OKP', crv: 'X25519', x: other }, format: 'jwk' });
  const bytes = Buffer.from(
    hkdfSync('sha256', diffieHellman({ privateKey, publicKey }), '', 'luge keys', 44),
  );
  return [bytes.subarray(0, 32), bytes.subarray(32)];
}

function textOf(publicKey: KeyObject): string {
  return publicKey.export({ format: 'jwk' }).x ?? '';
}

/** The keys of differing rows must not enter Temporal's history, so they go encrypted by another way. */
export async function withoutKeys(
  connections: Connections,
  copy: TableCopy,
  { reader }: VerifyRequest,
  { verdict, keys }: Comparison,
): Promise<Verdict> {
  if (keys && reader) await leaveKeys(connections, copy, reader, keys);
  return verdict;
}
