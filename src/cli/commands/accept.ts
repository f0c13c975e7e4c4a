import { acceptRemoval, requestAfter, type AcceptedRemoval } from '../../client/accept-removal.ts';
import { Session } from '../../client/session.ts';
import { loadConfig, type Config } from '../../config/load-config.ts';
import { Connections } from '../../connectors/connections.ts';
import { LugeError } from '../../core/errors.ts';
import { withRecordedTables } from '../../discovery/table-record.ts';
import type { Share } from '../../settings/share.ts';
import { sharedTable } from '../../settings/shared-table.ts';
import { describeRemoval } from '../../sync/removal-limit.ts';
import { print, visible } from '../output.ts';
import { requestOfShares, type RequestOptions } from '../request-shares.ts';
import { parseTarget, shareNamed } from '../target.ts';
import { showResults } from './sync.ts';

export async function accept(target: string, options: RequestOptions): Promise<void> {
  const accepted = await record(await loadConfig(options.config), target);
  if (!options.json) print(visible(`${target}: accepted the removal of ${describeRemoval(accepted)}`));
  await requestOfShares(requestAfter(accepted), target, options, (results) =>
    showResults(results, options, { accepted }),
  );
}

async function record(config: Config, target: string): Promise<AcceptedRemoval> {
  const { share, scope } = parseTarget(target);
  if (!share || scope.table === undefined) {
    const message = 'A removal is accepted for one table at a time.';
    throw new LugeError('usage', message, 'Run "luge accept SHARE/TABLE".');
  }
  const written = await findShare(config, share);
  const connections = new Connections(config.connections, config.directory);
  try {
    const table = sharedTable(await withRecordedTables(connections, written), scope.table);
    return await acceptRemoval(connections, table);
  } finally {
    await connections.close();
  }
}

/** The file's share, as the sync applies that, or else one that runs without being in the file. */
async function findShare(config: Config, name: string): Promise<Share> {
  return (
    config.shares.find((share) => share.name === name) ??
    Session.use(config, {}, async (session) => {
      const running = session.client.share(name);
      if (!(await running.isRunning())) return shareNamed(name, config.shares);
      await session.needWorker('answers');
      return (await running.settings()).share;
    })
  );
}
