import { randomBytes } from 'node:crypto';
import type { Connections, ConnectionSettings } from '../../connectors/connections.ts';
import { LugeError } from '../../core/errors.ts';
import type { StorePath } from '../../log/store-path.ts';
import { digest } from '../../system/digest.ts';
import { recipientsFolder, type ShareHome } from '../recipients-folder.ts';
import { KeyRing, type Sealed } from './key-ring.ts';

/** The settings of recipients' own connections, each encrypted in an object of its own: `<owner>/<time>-<random>`. */
export class Vault {
  private constructor(
    private readonly share: string,
    private readonly folder: StorePath,
    private readonly directory: string,
  ) {}

  static async open(connections: Connections, share: ShareHome): Promise<Vault> {
    const folder = (await recipientsFolder(connections, share)).at('credentials');
    return new Vault(share.name, folder, connections.directory);
  }

  static writtenAt(id: string): number {
    return parseInt(id.split('/')[1] ?? '');
  }

  /** Gives the new object's id. */
  async put(destination: string, settings: ConnectionSettings): Promise<string> {
    const id = `${digest(destination)}/${Date.now()}-${randomBytes(6).toString('hex')}`;
    const keys = await KeyRing.load(this.directory, { create: true });
    await this.folder.at(id).writeJson(keys.seal(JSON.stringify(settings), [this.share, id]));
    return id;
  }

  async get(destination: string, id: string): Promise<ConnectionSettings> {
    const subject = `The credentials of "${destination}"`;
    const sealed = await this.folder.at(id).readJson<Sealed>();
    if (!sealed) {
      const hint =
        'They may just have been changed. If this lasts, give the whole connection again with "luge destination update".';
      throw new LugeError('unavailable', `${subject} are not in the share's store.`, hint);
    }
    // With the destination that asks in place of the one that the id names, so that no other's will open.
    const owner = [this.share, id.replace(/^[^/]*/, digest(destination))];
    return JSON.parse(
      (await KeyRing.load(this.directory)).open(sealed, owner, subject),
    ) as ConnectionSettings;
  }

  /** Whether this process has the key to an object, if that is there. */
  async hasKeyTo(id: string): Promise<boolean> {
    const sealed = await this.folder.at(id).readJson<Sealed>();
    return !sealed || (await KeyRing.load(this.directory)).has(sealed.key);
  }

  /** Encrypts an object with the first key. False if it was so already, or is gone. */
  async reseal(id: string, keys: KeyRing, subject: string): Promise<boolean> {
    const sealed = await this.folder.at(id).readJson<Sealed>();
    if (!sealed || (keys.has(sealed.key) && sealed.key === keys.current)) return false;
    const owner = [this.share, id];
    await this.folder.at(id).writeJson(keys.seal(keys.open(sealed, owner, subject), owner));
    return true;
  }

  /** Of one destination, or of all. They include any that a command left behind when it was cut off. */
  async ids(destination?: string): Promise<string[]> {
    const folder = destination === undefined ? this.folder : this.folder.at(digest(destination));
    return (await folder.list()).map(({ path }) => this.folder.relative(folder.at(path).path));
  }

  async delete(ids: readonly string[]): Promise<void> {
    if (ids.length > 0) await this.folder.delete(ids);
  }
}
