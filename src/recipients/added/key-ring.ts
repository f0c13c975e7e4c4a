import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { LugeError } from '../../core/errors.ts';
import { readOrCreateSecret } from '../../system/secret-file.ts';

export interface Sealed {
  /** Tells one key from another, and gives neither away. */
  readonly key: string;
  /** In base64: the nonce, the tag, and then the ciphertext. */
  readonly data: string;
}

const variable = 'LUGE_CREDENTIALS_KEY';
const shortestKey = 32;
const [nonceBytes, tagBytes] = [12, 16];

/** The keys to recipients' credentials. The first encrypts, and any of them decrypts. */
export class KeyRing {
  readonly #keys: ReadonlyMap<string, Buffer>;

  /** `text` has the keys, with commas or line breaks between them. */
  constructor(text: string, origin = variable) {
    const secrets = text.split(/[\s,]+/).filter(Boolean);
    if (secrets.some((secret) => secret.length < shortestKey))
      throw new LugeError(
        'config-invalid',
        `${origin} has a key of fewer than ${shortestKey} characters.`,
        'Use a long random one, such as the output of "openssl rand -hex 32".',
      );
    const derive = (secret: string, purpose: string): Buffer =>
      Buffer.from(hkdfSync('sha256', secret, '', `luge credentials ${purpose}`, 32));
    this.#keys = new Map(
      secrets.map((secret) => [derive(secret, 'id').toString('hex', 0, 4), derive(secret, 'key')]),
    );
  }

  /** `directory` is the config file's folder. The file is read each time, so a new key in it needs no restart. */
  static async load(directory: string, { create = false } = {}): Promise<KeyRing> {
    if (process.env[variable]) return new KeyRing(process.env[variable]);
    const file = join(directory, '.luge', 'credentials-key');
    const text = await (create ? readOrCreateSecret(file) : readFile(file, 'utf8')).catch(() => '');
    return new KeyRing(text, file);
  }

  /** The id of the key that encrypts. */
  get current(): string {
    const [id] = this.#keys.keys();
    if (id !== undefined) return id;
    const hint = `Set ${variable}, or let Luge read and write .luge/credentials-key.`;
    throw new LugeError('access-denied', "There is no key to encrypt recipients' credentials with.", hint);
  }

  has(id: string): boolean {
    return this.#keys.has(id);
  }

  /** The result opens only for the same `owner`. */
  seal(text: string, owner: readonly string[]): Sealed {
    const [key, nonce] = [this.current, randomBytes(nonceBytes)];
    const cipher = createCipheriv('aes-256-gcm', this.#keys.get(key)!, nonce);
    cipher.setAAD(Buffer.from(JSON.stringify(owner)));
    const body = [cipher.update(text, 'utf8'), cipher.final()];
    return { key, data: Buffer.concat([nonce, cipher.getAuthTag(), ...body]).toString('base64') };
  }

  /** `subject` starts a message, as in `The credentials of "globex"`. */
  open({ key, data }: Sealed, owner: readonly string[], subject: string): string {
    const secret = this.#keys.get(key);
    if (!secret)
      throw new LugeError(
        'config-invalid',
        `${subject} are encrypted with the key ${key}, which this process does not have.`,
        `Give every worker and command the same ${variable}. If the key is lost, give the whole connection again with "luge destination update".`,
      );
    try {
      const bytes = Buffer.from(data, 'base64');
      const decipher = createDecipheriv('aes-256-gcm', secret, bytes.subarray(0, nonceBytes), {
        authTagLength: tagBytes,
      });
      decipher.setAAD(Buffer.from(JSON.stringify(owner)));
      decipher.setAuthTag(bytes.subarray(nonceBytes, nonceBytes + tagBytes));
      return Buffer.concat([
        decipher.update(bytes.subarray(nonceBytes + tagBytes)),
        decipher.final(),
      ]).toString();
    } catch {
      const hint = 'Give the whole connection again with "luge destination update".';
      throw new LugeError(
        'delivery-damaged',
        `${subject} have been altered, or are another destination's.`,
        hint,
      );
    }
  }
}
