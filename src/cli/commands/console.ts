import { Session } from '../../client/session.ts';
import { loadConfig } from '../../config/load-config.ts';
import type { ConsoleOptions } from '../../server/server.ts';
import { interrupted } from '../interruption.ts';
import type { CommonOptions } from '../options.ts';
import { print, tabulate } from '../output.ts';

export async function serveConsole(options: CommonOptions & ConsoleOptions): Promise<void> {
  await Session.use(await loadConfig(options.config), { isLasting: true }, (session) =>
    withConsole(session, options, async (addresses) => {
      await session.needWorker('answers');
      print(...addresses, 'The console is running. Ctrl-C stops it.');
      await interrupted;
    }),
  );
}

/** Serves the console while `work` runs, and gives it the addresses to print. */
export async function withConsole(
  session: Session,
  options: ConsoleOptions,
  work: (addressLines: string[]) => Promise<void>,
): Promise<void> {
  const { startConsole } = await import('../../server/server.ts');
  const running = await startConsole(session, {
    ...options,
    token: process.env.LUGE_CONSOLE_TOKEN || undefined,
    readToken: process.env.LUGE_CONSOLE_READ_TOKEN || undefined,
  });
  const addresses = [
    ['Console', running.url],
    ['Sharing', options.sharingUrl],
    ['Temporal', session.temporal.connectionOptions.address],
    ['Temporal UI', session.temporal.uiUrl],
  ];
  try {
    await work(tabulate(addresses.filter((row): row is string[] => row[1] !== undefined)));
  } finally {
    await running.close();
  }
}
