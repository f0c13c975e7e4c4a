import { stat } from 'node:fs/promises';
import { loadConfig, type Config } from '../../config/load-config.ts';
import { Connections } from '../../connectors/connections.ts';
import { sameSettings } from '../../settings/changes.ts';
import type { SharingSettings } from '../../sharing/recipient.ts';

/** The config file as it is now, so that what is taken out of it is no longer served. */
export class LiveSettings {
  private loaded?: { readonly stamp: string; readonly settings: Promise<SharingSettings> };
  /** The last is in use. Requests may still be running on the others. */
  private readonly opened: { readonly config: Config; readonly connections: Connections }[] = [];

  constructor(private readonly file: string) {}

  /** Throws while the file is invalid: the edit that broke it may have been meant to shut someone out. */
  async current(): Promise<SharingSettings> {
    const stamp = await stat(this.file).then(
      ({ ino, size, ctimeMs }) => `${ino} ${size} ${ctimeMs}`,
      () => 'missing',
    );
    if (this.loaded?.stamp !== stamp) this.loaded = { stamp, settings: this.load() };
    return this.loaded.settings.catch((error: unknown) => {
      // The fault may have been a passing one.
      this.loaded = undefined;
      throw error;
    });
  }

  redact(text: string): string {
    return this.opened.reduce((safe, { connections }) => connections.redact(safe), text);
  }

  async close(): Promise<void> {
    await Promise.all(this.opened.map(({ connections }) => connections.close()));
  }

  private async load(): Promise<SharingSettings> {
    const config = await loadConfig(this.file);
    if (!sameSettings(this.opened.at(-1)?.config.connections, config.connections))
      this.opened.push({ config, connections: new Connections(config.connections, config.directory) });
    return { connections: this.opened.at(-1)!.connections, shares: config.shares };
  }
}
