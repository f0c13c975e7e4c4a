import { createHmac } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { ColumnType } from '../../core/column.ts';
import { LugeError } from '../../core/errors.ts';
import { canonicalText } from '../../engine/row-hash.ts';
import { readOrCreateSecret } from '../../system/secret-file.ts';

const shortestSecret = 16;
const blockBytes = 64;

/** One destination's keyed hash. Recipients join on its values, so they must never change. */
export class Mask {
  readonly #key: Buffer;
  /** Tells one key from another, and gives neither away. */
  readonly fingerprint: string;

  constructor(secret: string, share: string, destination: string) {
    const derive = (purpose: string): Buffer =>
      createHmac('sha256', secret).update(`${purpose}/${share}/${destination}`).digest();
    this.#key = derive('mask');
    this.fingerprint = derive('fingerprint').toString('hex', 0, 8);
  }

  /** SQL for the HMAC-SHA-256 of a value's canonical text, in hex. NULL stays NULL. */
  sql(value: string, type: ColumnType): string {
    const inner = `sha256(${this.padded(0x36)} || encode(${canonicalText(value, type)}))`;
    return `sha256(${this.padded(0x5c)} || unhex(${inner}))`;
  }

  private padded(pad: number): string {
    const block = Buffer.alloc(blockBytes, pad).map((byte, index) => byte ^ (this.#key[index] ?? 0));
    return `unhex('${Buffer.from(block).toString('hex')}')`;
  }
}

/** The secret that every destination's key is derived from. `directory` is the config file's folder. */
export async function maskSecret(directory: string): Promise<string> {
  const file = secretFile(directory);
  const given = process.env.LUGE_MASK_SECRET;
  const secret = (given || (await secretIn(file))).trim();
  if (secret.length >= shortestSecret) return secret;
  throw new LugeError(
    'config-invalid',
    `${given ? 'LUGE_MASK_SECRET' : file} has fewer than ${shortestSecret} characters, so masked values could be guessed.`,
    'Use a long random one, such as the output of "openssl rand -hex 32".',
  );
}

/** For a caller that must not make one. */
export function hasMaskSecret(directory: string): boolean {
  return Boolean(process.env.LUGE_MASK_SECRET) || existsSync(secretFile(directory));
}

function secretFile(directory: string): string {
  return join(directory, '.luge', 'mask-secret');
}

function secretIn(file: string): Promise<string> {
  return readOrCreateSecret(file).catch(() => {
    const hint = 'Let the worker read and write there, or set LUGE_MASK_SECRET.';
    throw new LugeError('access-denied', `The secret for "mask" cannot be kept in ${file}.`, hint);
  });
}
