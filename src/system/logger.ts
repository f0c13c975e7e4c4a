import { destination, pino, type Level, type Logger } from 'pino';

/** JSON lines on standard error, at LUGE_LOG_LEVEL or else at `level`. */
export function createLogger(level: Level | 'silent'): Logger {
  return pino({ level: process.env.LUGE_LOG_LEVEL ?? level }, destination({ fd: 2, sync: true }));
}
