import { createHash, generateKeyPairSync, verify } from 'node:crypto';
import { Refusal } from './objects.ts';

const email = 'luge@test-only.iam.gserviceaccount.com';
let keys;
const keyPair = () => (keys ??= generateKeyPairSync('rsa', { modulusLength: 2048 }));

/** A service account's key. Use it only to sign: any other call would ask Google for an access token. */
export function signingCredentials() {
  const key = keyPair().privateKey.export({ format: 'pem', type: 'pkcs8' });
  return JSON.stringify({ type: 'service_account', client_email: email, private_key: key });
}

/** Checks a V4 signed URL that signs no header but the host. */
export function requireSignature({ method, headers }, { pathname, searchParams }: URL) {
  const { 'X-Goog-Signature': signature, ...signed } = Object.fromEntries(searchParams);
  const query = Object.keys(signed)
    .sort()
    .map((name) => `${name}=${encodeURIComponent(signed[name])}`)
    .join('&');
  const host = `host:${headers.host.replace(/:\d+$/, '')}\n`;
  const request = [method, pathname, query, host, 'host', 'UNSIGNED-PAYLOAD'].join('\n');
  const scope = signed['X-Goog-Credential'].replace(`${email}/`, '');
  const text = [
    'GOOG4-RSA-SHA256',
    signed['X-Goog-Date'],
    scope,
    createHash('sha256').update(request).digest('hex'),
  ];
  if (!verify('sha256', Buffer.from(text.join('\n')), keyPair().publicKey, Buffer.from(signature, 'hex')))
    throw new Refusal(403, 'SignatureDoesNotMatch', 'The signature does not match.');
}
