import { spawn, type ChildProcess } from 'node:child_process';
import { createHash } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { LugeError } from '../core/errors.ts';
import { attributeNames } from '../scheduler/search-attributes.ts';
import { freePort } from '../system/free-port.ts';
import { isAlive, isListening } from '../system/processes.ts';
import { temporalProgram } from './temporal-program.ts';
import { tuningOptions } from './temporal-tuning.ts';

interface Ports {
  readonly port: number;
  readonly uiPort: number;
}

export interface ServerProcess extends Ports {
  readonly pid: number;
  /** An empty namespace that only this folder's server has: another folder's may take the same port. */
  readonly mark: string;
}

const startTimeout = 120_000;
const startTries = 3;
const grpcNotFound = 5;
const keywordType = 2;

/** Starts a Temporal server on loopback that outlives this process. It takes the preferred ports if they are free. */
export async function startServer(
  folder: string,
  preferred: Partial<Ports>,
  isLasting: boolean,
  meanwhile?: () => void,
): Promise<ServerProcess> {
  const mark = `luge-${createHash('sha256').update(realpathSync(folder)).digest('hex').slice(0, 12)}`;
  const log = join(folder, 'temporal.log');
  // A port that is free now may be taken before the server listens on it.
  for (let tried = 0; tried < startTries; tried++) {
    const wanted = tried === 0 ? preferred : {};
    const ports = { port: await choosePort(wanted.port), uiPort: await choosePort(wanted.uiPort) };
    const child = await launch(folder, log, ports, mark, isLasting);
    meanwhile?.();
    const server = { ...ports, pid: child.pid ?? NaN, mark };
    if (await comesUp(child, server)) {
      await addSearchAttributes(server);
      return server;
    }
    child.kill('SIGKILL');
  }
  throw new LugeError('unavailable', 'The Temporal server did not start.', `${log} says why.`);
}

export async function isServing(server: ServerProcess): Promise<boolean> {
  return isAlive(server.pid) && (await isListening(server.port)) && (await whoAnswers(server)) !== 'another';
}

export async function stopServer(server: ServerProcess): Promise<void> {
  if (!(await isServing(server))) return;
  // Whatever the server has acknowledged is in its database, and its own shutdown takes seconds.
  process.kill(server.pid, 'SIGKILL');
  while (await isServing(server)) await setTimeout(5);
}

async function launch(
  folder: string,
  logPath: string,
  ports: Ports,
  mark: string,
  isLasting: boolean,
): Promise<ChildProcess> {
  const program = await temporalProgram();
  const options = {
    ip: '127.0.0.1',
    port: ports.port,
    'ui-port': ports.uiPort,
    namespace: mark,
    'db-filename': join(folder, 'temporal.db'),
    'log-level': 'warn',
  };
  const log = await open(logPath, 'w');
  const child = spawn(
    program,
    [
      'server',
      'start-dev',
      ...tuningOptions(isLasting),
      ...attributeNames.map((name) => `--search-attribute=${name}=Keyword`),
      ...Object.entries(options).map(([name, value]) => `--${name}=${value}`),
    ],
    {
      detached: true,
      stdio: ['ignore', log.fd, log.fd],
      // The server is given none of the connections' secrets.
      env: { PATH: process.env.PATH, HOME: folder, TEMPORAL_VERSION_CHECK_DISABLED: 'true' },
    },
  );
  // A failure to start sets `exitCode` too.
  child.on('error', () => {}).unref();
  await log.close();
  return child;
}

async function comesUp(child: ChildProcess, server: ServerProcess): Promise<boolean> {
  const deadline = Date.now() + startTimeout;
  while ((child.exitCode ?? child.signalCode) === null && Date.now() < deadline) {
    if ((await isListening(server.port)) && (await whoAnswers(server)) === 'it') return true;
    await setTimeout(10);
  }
  return false;
}

/** A server that has just started listens a moment before it can answer. */
async function whoAnswers({ port, mark }: ServerProcess): Promise<'it' | 'another' | 'nobody'> {
  const { Connection, isGrpcServiceError } = await import('@temporalio/client');
  const connection = Connection.lazy({ address: `127.0.0.1:${port}`, interceptors: [] });
  try {
    await connection.withDeadline(Date.now() + 5000, () =>
      connection.workflowService.describeNamespace({ namespace: mark }),
    );
    return 'it';
  } catch (error) {
    return isGrpcServiceError(error) && Number(error.code) === grpcNotFound ? 'another' : 'nobody';
  } finally {
    await connection.close();
  }
}

/** The server's option registers them only in a new database. Luge works without them, so a failure stops nothing. */
async function addSearchAttributes({ port }: ServerProcess): Promise<void> {
  const { Connection } = await import('@temporalio/client');
  const connection = Connection.lazy({ address: `127.0.0.1:${port}`, interceptors: [] });
  const add = async (namespace = 'default'): Promise<void> => {
    const { config } = await connection.workflowService.describeNamespace({ namespace });
    const present = Object.values(config?.customSearchAttributeAliases ?? {});
    const missing = attributeNames.filter((name) => !present.includes(name));
    const searchAttributes = Object.fromEntries(missing.map((name) => [name, keywordType]));
    if (missing.length > 0)
      await connection.operatorService.addSearchAttributes({ namespace, searchAttributes });
  };
  await connection.withDeadline(Date.now() + 5000, add).catch(() => {});
  await connection.close();
}

async function choosePort(preferred?: number): Promise<number> {
  return preferred !== undefined && !(await isListening(preferred)) ? preferred : freePort();
}
