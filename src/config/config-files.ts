import { stat } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { mapConcurrently } from '../core/concurrency.ts';
import { messageOf } from '../core/errors.ts';
import { limits } from '../core/limits.ts';
import { formatSize } from '../core/quantities.ts';
import { readText } from '../system/read-text.ts';
import { resolvePath } from '../system/resolve-path.ts';

export type Secret = { readonly text: string } | { readonly text?: undefined; readonly problem: string };

interface Stamp {
  readonly text: string;
  readonly editedAt: number;
}

/** Thousands of secret files are thus looked at every few seconds, and a few of them for each piece of work. */
const msPerSecretRead = 2;

/** A config file and the secret files that it names, as they were when it was read. */
export class ConfigFiles {
  /** Whether a connection has a value from the environment, which a running process cannot take up anew. */
  usesVariables = false;
  private readonly secrets = new Map<string, Promise<Secret>>();
  private secretsReadAt = -Infinity;

  private constructor(
    readonly path: string,
    private readonly stamp: Stamp,
  ) {}

  /** Call it before reading the file, so that an edit in between counts as a change. */
  static async at(path: string): Promise<ConfigFiles> {
    return new ConfigFiles(resolve(path), await stampOf(path));
  }

  get directory(): string {
    return dirname(this.path);
  }

  get editedAt(): number {
    return this.stamp.editedAt;
  }

  secret(written: string): Promise<Secret> {
    const path = resolvePath(this.directory, written);
    if (!this.secrets.has(path)) this.secrets.set(path, readSecret(path));
    return this.secrets.get(path)!;
  }

  /** Secrets are compared by their text, as a mounted one can change while its size and times stay. */
  async haveChanged(): Promise<boolean> {
    if ((await stampOf(this.path)).text !== this.stamp.text) return true;
    if (performance.now() - this.secretsReadAt < this.secrets.size * msPerSecretRead) return false;
    this.secretsReadAt = performance.now();
    const changed = await mapConcurrently(
      [...this.secrets],
      8,
      async ([path, known]) => (await readSecret(path)).text !== (await known).text,
    );
    return changed.includes(true);
  }
}

function stampOf(path: string): Promise<Stamp> {
  return stat(path).then(
    ({ ino, size, ctimeMs }) => ({ text: `${ino} ${size} ${ctimeMs}`, editedAt: ctimeMs }),
    () => ({ text: 'missing', editedAt: 0 }),
  );
}

async function readSecret(path: string): Promise<Secret> {
  const refused = (why: string): Secret => ({ problem: `needs the file ${path}, which ${why}` });
  try {
    const found = await stat(path);
    if (!found.isFile()) return refused('is not a file');
    if (found.size > limits.secretBytes) return refused(`is larger than ${formatSize(limits.secretBytes)}`);
    // Editors and `echo` end a file with a line break.
    const text = (await readText(path)).replace(/\r?\n$/, '');
    return text ? { text } : refused('is empty');
  } catch (error) {
    return refused(`cannot be read (${messageOf(error)})`);
  }
}
