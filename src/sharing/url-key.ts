// The key that signs Luge's own file URLs. Its private half is made from a token and a salt in that token's record, and
// is stored nowhere. So any server can sign or check a URL, but neither a recipient nor a reader of the store can.
import {
  createHmac,
  createPrivateKey,
  createPublicKey,
  randomBytes,
  sign,
  verify,
  type KeyObject,
} from 'node:crypto';

export interface UrlKey {
  readonly salt: string;
  readonly publicKey: string;
}

/** What stands before the 32 bytes of an Ed25519 key in PKCS #8. */
const pkcs8Prefix = Buffer.from('302e020100300506032b657004220420', 'hex');

export function newUrlKey(token: string): UrlKey {
  const salt = randomBytes(32).toString('hex');
  return { salt, publicKey: createPublicKey(privateKey(token, salt)).export({ format: 'jwk' }).x! };
}

export function signerFor(token: string, { salt }: UrlKey): (text: string) => string {
  const key = privateKey(token, salt);
  return (text) => sign(null, Buffer.from(text), key).toString('hex');
}

export function isSignedBy({ publicKey }: UrlKey, text: string, signature: string): boolean {
  const key = { format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x: publicKey } } as const;
  return (
    /^[\da-f]{128}$/.test(signature) && verify(null, Buffer.from(text), key, Buffer.from(signature, 'hex'))
  );
}

function privateKey(token: string, salt: string): KeyObject {
  const seed = createHmac('sha256', salt).update(token).digest();
  return createPrivateKey({ key: Buffer.concat([pkcs8Prefix, seed]), format: 'der', type: 'pkcs8' });
}
