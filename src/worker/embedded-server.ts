import { randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { LugeError, messageOf } from '../core/errors.ts';
import { withFileLock } from '../system/file-lock.ts';
import { isAlive } from '../system/processes.ts';
import { isServing, startServer, stopServer, type ServerProcess } from './temporal-process.ts';

/** Where the `temporal` command line looks by default. */
const usualPorts = { port: 7233, uiPort: 8233 };

/** A place among the users of the Temporal server under `.luge/`. The first starts it, and the last stops it. */
export class EmbeddedServer {
  private readonly user = `${process.pid}-${randomUUID()}`;
  private hasLeft = false;

  /** `isLasting` is for a process that people will want to reach with Temporal's own tools. */
  constructor(
    private readonly folder: string,
    private readonly isLasting: boolean,
  ) {}

  /** `meanwhile` is called if the server has to be started, once that is under way. */
  async join(meanwhile?: () => void): Promise<ServerProcess> {
    await this.makeFolder();
    return this.locked(async () => {
      await writeFile(join(this.users, this.user), '');
      return this.ensureServing(meanwhile);
    });
  }

  /** Starts the server again if it has died, on the same ports if they are still free. */
  async revive(): Promise<ServerProcess | undefined> {
    const server = await this.recorded();
    if (server && (await isServing(server))) return server;
    return this.locked(async () => (this.hasLeft ? undefined : this.ensureServing()));
  }

  async leave(): Promise<void> {
    this.hasLeft = true;
    await this.locked(async () => {
      await rm(join(this.users, this.user), { force: true });
      const server = await this.recorded();
      if (!server || (await this.others()).length > 0) return;
      await stopServer(server);
      await rm(this.record);
    });
  }

  /** Tells the other users whether this one runs a worker that stays. */
  announceWorker(isRunning: boolean): Promise<void> {
    return writeFile(join(this.users, this.user), isRunning ? 'worker' : '');
  }

  async hasWorker(): Promise<boolean> {
    const roles = await Promise.all(
      (await this.others()).map((user) => readFile(user, 'utf8').catch(() => '')),
    );
    return roles.includes('worker');
  }

  private get users(): string {
    return join(this.folder, 'users');
  }

  private get record(): string {
    return join(this.folder, 'temporal.json');
  }

  private async makeFolder(): Promise<void> {
    try {
      await mkdir(this.users, { recursive: true });
      await writeFile(join(this.folder, '.gitignore'), '*\n');
    } catch (error) {
      throw new LugeError(
        'access-denied',
        `Temporal's state cannot be kept in ${this.folder}: ${messageOf(error)}.`,
        "Let this user write in the config file's folder, or set TEMPORAL_ADDRESS to a server of your own.",
      );
    }
  }

  private locked<T>(work: () => Promise<T>): Promise<T> {
    return withFileLock(this.record, work);
  }

  private recorded(): Promise<ServerProcess | undefined> {
    return readFile(this.record, 'utf8')
      .then((text) => JSON.parse(text) as ServerProcess)
      .catch(() => undefined);
  }

  private async ensureServing(meanwhile?: () => void): Promise<ServerProcess> {
    const recorded = await this.recorded();
    if (recorded && (await isServing(recorded))) return recorded;
    const server = await startServer(
      this.folder,
      recorded ?? (this.isLasting ? usualPorts : {}),
      this.isLasting,
      meanwhile,
    );
    await writeFile(this.record, JSON.stringify(server));
    return server;
  }

  /** The files of the users that are alive. Those of the dead are removed. */
  private async others(): Promise<string[]> {
    const users = (await readdir(this.users)).map((name) => ({
      file: join(this.users, name),
      alive: isAlive(parseInt(name)),
    }));
    await Promise.all(users.filter(({ alive }) => !alive).map(({ file }) => rm(file, { force: true })));
    return users.filter(({ alive }) => alive).map(({ file }) => file);
  }
}
