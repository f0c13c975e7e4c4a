import { execFile, spawn, type SpawnOptionsWithoutStdio } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { stringify } from 'yaml';
import { LugeClient } from '../src/index.ts';
import type { Report } from '../src/scheduler/status.ts';
import type { Bench } from './bench.ts';

const cli = fileURLToPath(new URL('../bin/luge.cjs', import.meta.url));

export type Worker = Awaited<ReturnType<typeof startWorker>>;

/** A share for each run, so that every run is a first sync. They are named by `shareOf`. */
export function sharePerRun(bench: Bench, share: object): Record<string, object> {
  const names = Array.from({ length: bench.runs }, (_, run) => shareOf(run));
  return Object.fromEntries(names.map((name) => [name, { schedule: 'manual', ...share }]));
}

export function shareOf(run: number): string {
  return `run${run}`;
}

interface Config {
  readonly connections: object;
  readonly shares: object;
}

/** A folder with this config file, which lasts until the job ends. */
export function writeConfig(bench: Bench, config: Config, env = {}) {
  const directory = bench.folder();
  writeFileSync(join(directory, 'luge.yaml'), stringify(config, { aliasDuplicateObjects: false }));
  const options = { cwd: directory, env: { ...process.env, ...env } };
  return {
    directory,
    options,
    /** Runs a command of `luge` there, and gives what it printed. */
    luge: async (...args: string[]) =>
      (await promisify(execFile)(process.execPath, [cli, ...args], options)).stdout,
  };
}

/** Starts a command that stays, and waits for it to say that it is ready. */
async function runUntilJobEnds(
  bench: Bench,
  command: string,
  options: SpawnOptionsWithoutStdio,
  ready: string,
) {
  const child = spawn(process.execPath, [cli, command], options);
  const exited = once(child, 'exit');
  bench.afterJob(() => (child.kill(), exited));
  let output = '';
  await new Promise<void>((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (text) => (output += text).includes(ready) && resolve());
    }
    void exited.then(() => reject(new Error(`The worker ended:\n${output}`)));
  });
  return { child, output };
}

/** Runs `luge up` with this config file until the job ends. */
export async function startWorker(bench: Bench, config: Config, env = {}) {
  const project = writeConfig(bench, config, env);
  const { directory, options } = project;
  // Starting the server from here keeps it off Temporal's usual port.
  const client = await LugeClient.connect(directory);
  bench.afterJob(() => client.close());
  const { child, output } = await runUntilJobEnds(bench, 'up', options, 'Luge is running');

  return {
    ...project,
    client,
    consoleUrl: /Console +(\S+)/.exec(output)?.[1],

    /** Starts one more worker on the same Temporal, with these variables changed. */
    async another(own: Record<string, string>) {
      const changed = { ...options, env: { ...options.env, ...own } };
      return (await runUntilJobEnds(bench, 'worker', changed, 'Worker started')).child;
    },

    /** From the request to the last file or row being visible. Throws if anything failed. */
    async sync(share: string): Promise<Report> {
      const report = (await client.share(share).sync())!;
      const [failed] = [...report.tables, ...report.destinations.flatMap(({ failures }) => failures)].filter(
        ({ failure }) => failure,
      );
      if (failed) throw new Error(failed.failure!.message);
      return report;
    },

    /** So far, where the system keeps account as Linux does. */
    usage(): { peakMiB: number; cpuSeconds: number } | undefined {
      const folder = `/proc/${child.pid}`;
      if (!existsSync(folder)) return undefined;
      const [, peak] = /VmHWM:\s*(\d+)/.exec(readFileSync(`${folder}/status`, 'utf8'))!;
      const [user, system] = readFileSync(`${folder}/stat`, 'utf8').split(' ').slice(13, 15).map(Number);
      return { peakMiB: Number(peak) / 1024, cpuSeconds: (user! + system!) / 100 };
    },
  };
}
