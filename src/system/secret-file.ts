import { randomBytes } from 'node:crypto';
import { link, mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';

/**
 * The text of a file that only its owner can read, which is made with a random secret if it is missing.
 * It appears whole or not at all, and of several that race to make it, one wins.
 */
export function readOrCreateSecret(file: string): Promise<string> {
  return readFile(file, 'utf8').catch(async () => {
    const draft = `${file}-${randomBytes(8).toString('hex')}`;
    try {
      await mkdir(dirname(file), { recursive: true });
      await writeFile(draft, `${randomBytes(32).toString('hex')}\n`, { mode: 0o600, flush: true });
      await link(draft, file).catch(() => {});
      return await readFile(file, 'utf8');
    } finally {
      await rm(draft, { force: true }).catch(() => {});
    }
  });
}
