import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';
import { eventually } from './eventually.ts';
import { program } from './programs.ts';
import { sparePort } from './spare-port.ts';

/** A Temporal server of the test's own, in memory unless given a `database` file. `settings` are its dynamic configuration. */
export async function startTemporal(settings = {}, database?: string) {
  const temporal = await program('temporal', 'temporalio-cli');
  const port = await sparePort();
  const flags = [
    ...Object.entries(settings).map(([name, value]) => `--dynamic-config-value=${name}=${value}`),
    ...(database ? [`--db-filename=${database}`] : []),
  ];
  const env = { TEMPORAL_ADDRESS: `127.0.0.1:${port}` };
  /** Runs the `temporal` command line, and gives what it prints. */
  const cli = async (...args: string[]) =>
    (await promisify(execFile)(temporal, args, { env: { ...process.env, ...env }, maxBuffer: 2 ** 28 }))
      .stdout;
  let server, exited;

  async function start() {
    server = spawn(
      temporal,
      ['server', 'start-dev', '--headless', '--ip=127.0.0.1', `--port=${port}`, ...flags],
      { stdio: 'ignore', env: process.env },
    );
    exited = once(server, 'exit');
    await eventually(() => cli('operator', 'namespace', 'describe', '--namespace', 'default'));
  }

  await start();
  return {
    env,
    cli,
    /** After `stop`, brings it back at the same address. */
    start,
    async stop() {
      server.kill('SIGKILL');
      await exited;
    },
  };
}
