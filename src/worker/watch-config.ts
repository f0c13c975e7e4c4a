import type { Logger } from 'pino';
import type { LiveConfig } from '../config/live-config.ts';

/** Looks at the config also while there is no work, and logs what came of a change. Gives the way to stop. */
export function watchConfig(live: LiveConfig, logger: Logger): () => void {
  live.on('changed', () => logger.info('Connections changed'));
  live.on('refused', ({ message }) =>
    logger.warn(
      { cause: live.redact(message) },
      'The config file cannot be used; keeping the last good connections',
    ),
  );
  const timer = setInterval(() => void live.look(), 1000).unref();
  return () => clearInterval(timer);
}
