import { Session } from '../../client/session.ts';
import { loadConfig } from '../../config/load-config.ts';
import type { RunningServer } from '../../server/listen.ts';
import { startMonitor } from '../../server/monitor/monitor.ts';
import type { ConsoleOptions } from '../../server/server.ts';
import { createLogger } from '../../system/logger.ts';
import { applyShares, type ApplyOptions } from '../apply-shares.ts';
import { interrupted } from '../interruption.ts';
import type { CommonOptions } from '../options.ts';
import { print } from '../output.ts';
import { withConsole } from './console.ts';

interface UpOptions extends CommonOptions, ApplyOptions, ConsoleOptions {
  readonly sharing?: boolean;
  readonly sharingHost?: string;
  readonly sharingPort?: number;
}

export async function up(options: UpOptions): Promise<void> {
  const sharing = await sharingIfAsked(options);
  try {
    await keepWorking(options, (session, untilStopped) =>
      withConsole(session, { ...options, sharingUrl: sharing?.url }, async (addresses) => {
        await applyShares(session, session.config.shares, options);
        print(...addresses, 'Luge is running. Ctrl-C stops it.');
        await untilStopped();
      }),
    );
  } finally {
    await sharing?.close();
  }
}

async function sharingIfAsked(options: UpOptions): Promise<RunningServer | undefined> {
  const { config, sharing, sharingHost: host, sharingPort: port, sharingUrl: publicUrl } = options;
  if ((sharing ?? host ?? port ?? publicUrl) === undefined) return undefined;
  const { startSharing } = await import('../../server/sharing/server.ts');
  return startSharing(config, { host, port, publicUrl }, createLogger('info'));
}

export function worker(options: CommonOptions): Promise<void> {
  return keepWorking(options, (_, untilStopped) => untilStopped());
}

async function keepWorking(
  options: CommonOptions,
  meanwhile: (session: Session, untilStopped: () => Promise<void>) => Promise<void>,
): Promise<void> {
  const logger = createLogger('info');
  await Session.use(await loadConfig(options.config), { isLasting: true }, async (session) => {
    const { ended, isStuck } = await session.startWorker({
      live: session.live,
      isLasting: true,
      logger,
    });
    const metrics = await startMonitor(session, isStuck, process.env.LUGE_METRICS_ADDRESS);
    logger.info({ temporal: session.temporal.connectionOptions.address, metrics }, 'Worker started');
    await meanwhile(session, async () => void (await Promise.race([ended, interrupted])));
    logger.info('Worker stopping');
  });
  logger.info('Worker stopped');
}
