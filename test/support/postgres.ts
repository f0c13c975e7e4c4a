import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import pg from 'pg';
import { eventually } from './eventually.ts';
import { program } from './programs.ts';
import { sparePort } from './spare-port.ts';

const password = 'test-only-pg-password';

/** The settings of a server whose changes can be tracked. */
export const logicalWal = { fsync: 'off', wal_level: 'logical' };

/** Starts a Postgres server on a free loopback port. `settings` are its `-c` options, and `primary` a URL to follow. */
export async function startPostgres(settings = { fsync: 'off' } as Record<string, string>, primary?: string) {
  const bin = dirname(realpathSync(await program('initdb', 'postgresql')));
  const folder = mkdtempSync(join(tmpdir(), 'luge-postgres-'));
  // Postgres refuses to run as root.
  const user = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : undefined;
  if (user) chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder, env: process.env };

  writeFileSync(join(folder, 'password'), password);
  const init = '-D data -U luge --pwfile=password -A scram-sha-256 -E UTF8 --locale=C --no-sync';
  const copy = `-D data -d ${primary} --write-recovery-conf --checkpoint=fast --no-sync`;
  const [tool, args] = primary ? ['pg_basebackup', copy] : ['initdb', init];
  execFileSync(join(bin, tool), args.split(' '), { ...options, stdio: 'pipe' });

  const port = await sparePort();
  const flags = Object.entries({
    port,
    listen_addresses: '127.0.0.1',
    unix_socket_directories: '',
    ...settings,
  });
  const start = () =>
    spawn(join(bin, 'postgres'), ['-D', 'data', ...flags.map(([name, value]) => `--${name}=${value}`)], {
      ...options,
      stdio: 'ignore',
    });
  let server = start();
  let exited = once(server, 'exit');

  const clients: pg.Client[] = [];
  const urlOf = (database) => `postgres://luge:${password}@127.0.0.1:${port}/${database}`;
  async function connect(database) {
    const client = new pg.Client(urlOf(database)).on('error', () => {});
    await client.connect();
    clients.push(client);
    await client.query(`SET timezone = 'UTC'`);
    return client;
  }
  let admin = await eventually(() => connect('postgres'));
  let databases = 0;

  /** `query` runs SQL on one session, and `connect` opens another. */
  async function openDatabase(name: string) {
    let [client, connectedTo] = [await connect(name), server];
    async function query(sql, values?) {
      if (connectedTo !== server) [client, connectedTo] = [await connect(name), server];
      return [await client.query(sql, values)].flat().at(-1).rows;
    }
    return { url: urlOf(name), query, connect: () => connect(name) };
  }

  return {
    bin,
    port,
    openDatabase,
    async createDatabase() {
      const name = `test_${++databases}`;
      await admin.query(`CREATE DATABASE ${name}`);
      return openDatabase(name);
    },
    startReplica: () => startPostgres(settings, urlOf('postgres')),
    /** Shuts the server down and starts it again. `meanwhile` is a shell command to run beside its folder "data". */
    async restart(meanwhile = 'true') {
      server.kill('SIGINT');
      await exited;
      execFileSync('sh', ['-c', meanwhile], options);
      server = start();
      exited = once(server, 'exit');
      admin = await eventually(() => connect('postgres'));
    },
    async stop() {
      await Promise.allSettled(clients.map((client) => client.end()));
      server.kill('SIGQUIT');
      await exited;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
