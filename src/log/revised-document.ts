import { setTimeout } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { LugeError } from '../core/errors.ts';
import { parseJson } from './checked-json.ts';
import { entryName } from './layout.ts';
import type { StorePath } from './store-path.ts';

/** A superseded revision stays for so many more, so that a slow writer finds its number taken. */
const revisionsKept = 4;
const maxConflicts = 50;

const lastRead = new LRUCache<string, { readonly bytes: Uint8Array; readonly value: object }>({ max: 100 });
/** The writers of one process take turns, as they would only conflict. */
const turns = new Map<string, Promise<unknown>>();

/**
 * A JSON object in a store that any number of processes may change. Each change is a put-if-absent of the next number,
 * so none is lost. Readers get the very same object for as long as it stands, and must not alter it.
 */
export class RevisedDocument<T extends object> {
  constructor(
    private readonly folder: StorePath,
    private readonly empty: T,
  ) {}

  async read(): Promise<T> {
    return (await this.latest()).value;
  }

  /** `change` may be called again, even with a value that it has changed already. To change nothing, it gives that back. */
  update(change: (value: T) => T | Promise<T>): Promise<T> {
    const { url } = this.folder;
    const turn = (turns.get(url) ?? Promise.resolve()).then(() => this.write(change));
    turns.set(
      url,
      Promise.allSettled([turn]).then(() => undefined),
    );
    return turn;
  }

  /** Writes the value again until no superseded revision holds an earlier one. */
  async forgetEarlier(): Promise<void> {
    for (let written = 1; written < revisionsKept; written++) await this.update((value) => ({ ...value }));
  }

  private async latest(): Promise<{ number: number; value: T }> {
    for (;;) {
      const number = (await this.numbers()).at(-1);
      if (number === undefined) return { number: 0, value: this.empty };
      const { store, path, url } = this.folder.at(fileName(number));
      const bytes = await store.get(path);
      if (!bytes) continue;
      const known = lastRead.get(this.folder.url);
      const value = (
        known && Buffer.compare(known.bytes, bytes) === 0 ? known.value : parseJson(bytes, url)
      ) as T;
      lastRead.set(this.folder.url, { bytes, value });
      return { number, value };
    }
  }

  private async write(change: (value: T) => T | Promise<T>): Promise<T> {
    for (let conflicts = 0; conflicts < maxConflicts; conflicts++) {
      const before = await this.latest();
      const value = await change(before.value);
      if (value === before.value || (await this.commit(before.number + 1, value))) return value;
      await setTimeout(Math.random() * 10 * conflicts);
    }
    throw new LugeError('unavailable', `Others keep changing ${this.folder.url}.`, 'Try again.');
  }

  private async commit(number: number, value: T): Promise<boolean> {
    if (!(await this.folder.at(fileName(number)).createJson(value))) return false;
    const numbers = await this.numbers();
    const oldest = (numbers.at(-1) ?? 0) - revisionsKept;
    await this.folder.delete(numbers.filter((each) => each <= oldest).map(fileName));
    // Otherwise the number may have been free only because its first holder had been deleted.
    return number > oldest;
  }

  private async numbers(): Promise<number[]> {
    return (await this.folder.list()).flatMap(({ path }) =>
      /^\d{12}\.json$/.test(path) ? parseInt(path) : [],
    );
  }
}

function fileName(number: number): string {
  return `${entryName(number)}.json`;
}
