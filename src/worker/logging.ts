import {
  makeTelemetryFilterString,
  Runtime,
  type Logger as TemporalLogger,
  type LogLevel,
} from '@temporalio/worker';
import type { Level, Logger } from 'pino';
import { failureIn } from '../workflows/failures.ts';

let isInstalled = false;

/** Sends the SDK's logs, and those of workflows and activities, to pino. The first call in a process decides. */
export function installRuntime(logger: Logger): void {
  if (isInstalled) return;
  isInstalled = true;
  const log = (
    level: LogLevel,
    message: string,
    { taskToken, error, ...meta }: Record<string, unknown> = {},
  ): void => {
    // What the SDK finds worth telling, such as each change of a worker's state, is detail here.
    // So is a workflow's failure, which repeats its activity's without the code.
    const isChatter =
      meta.sdkComponent === 'worker' &&
      (level === 'INFO' || /^(No workflows registered|Workflow failed$)/.test(message));
    // As JSON, an Error would lose its message.
    const fields = { ...meta, error: error instanceof Error ? failureIn(error) : error };
    logger[isChatter ? 'debug' : (level.toLowerCase() as Level)](fields, message);
  };
  const adapter: TemporalLogger = {
    log,
    trace: (message, meta) => log('TRACE', message, meta),
    debug: (message, meta) => log('DEBUG', message, meta),
    info: (message, meta) => log('INFO', message, meta),
    warn: (message, meta) => log('WARN', message, meta),
    error: (message, meta) => log('ERROR', message, meta),
  };
  const filter = makeTelemetryFilterString({ core: 'WARN', other: 'WARN' });
  Runtime.install({
    logger: adapter,
    shutdownSignals: [],
    telemetryOptions: { logging: { filter, forward: {} } },
  });
}
