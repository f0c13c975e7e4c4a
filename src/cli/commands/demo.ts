import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Session } from '../../client/session.ts';
import type { ShareClient } from '../../client/share-client.ts';
import { loadConfig } from '../../config/load-config.ts';
import { withDatabaseFile } from '../../connectors/duckdb/database-file.ts';
import { LugeError } from '../../core/errors.ts';
import { formatCount, parseDuration } from '../../core/quantities.ts';
import { readLake } from '../../destinations/lake/read-lake.ts';
import type { Engine } from '../../engine/engine.ts';
import { withJob } from '../../engine/scratch.ts';
import { literal } from '../../engine/sql.ts';
import { readTable } from '../../log/read/read-table.ts';
import { StorePath } from '../../log/store-path.ts';
import { applyShares } from '../apply-shares.ts';
import { demoConfig, doBusiness, openShop, shopTables } from '../demo-shop.ts';
import { interruption } from '../interruption.ts';
import { paint, print, printFailure } from '../output.ts';
import { describeDelivery } from '../report-lines.ts';
import { withConsole } from './console.ts';

export async function demo(options: { readonly for?: string }): Promise<void> {
  const duration = options.for === undefined ? Infinity : parseDuration(options.for);
  if (Number.isNaN(duration))
    throw new LugeError('usage', `"${options.for}" is not a duration.`, 'Write it as 30s or 5m.');
  const directory = await mkdtemp(join(tmpdir(), 'luge-demo-'));
  await writeFile(join(directory, 'luge.yaml'), demoConfig);
  await inShop(directory, (engine) => engine.run(openShop));
  print(`A sample shop is open in ${directory}. It is shared by this file:`, '', paint('dim', demoConfig));
  try {
    await runShop(directory, duration);
  } finally {
    print(
      '',
      'The shop and its copies are kept for you to look at. To remove them:',
      `  rm -r "${directory}"`,
    );
  }
}

function inShop(directory: string, work: (engine: Engine) => Promise<void>): Promise<void> {
  return withJob({}, (job) => withDatabaseFile(join(directory, 'shop.duckdb'), 'write', job, work));
}

async function runShop(directory: string, duration: number): Promise<void> {
  const configPath = join(directory, 'luge.yaml');
  await Session.use(await loadConfig(configPath), { isLasting: true, isPrivate: true }, async (session) => {
    await session.startWorker({ live: session.live, isLasting: true });
    await applyShares(session, session.config.shares, { json: true });
    const share = session.client.share('acme');
    await withConsole(session, {}, async (addresses) => {
      print(...addresses, '', 'Try these in another terminal. Ctrl-C ends the demo.');
      print(
        `  npx luge status --config ${configPath}`,
        `  npx luge read ${join(directory, 'out', 'acme')} orders`,
        `  npx luge ddl ${join(directory, 'out', 'lake')} --for duckdb`,
        `  python -c "import deltalake; print(deltalake.DeltaTable('${join(directory, 'out', 'lake', 'orders')}').to_pandas())"`,
        '',
      );
      const seen = new Map<string, unknown>();
      for (
        const end = Date.now() + duration;
        Date.now() < end && !interruption.aborted;
        await setTimeout(1000)
      ) {
        await inShop(directory, (engine) => engine.run(doBusiness));
        await showNews(share, seen);
      }
    });
    if (await wasAltered(share)) return print('', 'The shop has closed.');
    print('', 'The shop has closed. After one last sync:');
    await share.sync();
    const out = new StorePath(await session.connections.open('store', 'out'), '');
    await share.pause();
    await inShop(directory, (engine) => compare(engine, out, join(directory, 'mart.duckdb')));
  });
}

/** After an edit or a pause in the console, the copies need not equal the source. */
async function wasAltered(share: ShareClient): Promise<boolean> {
  const { tables, destinations } = await share.status();
  const lanes = [...tables, ...destinations, ...destinations.flatMap((destination) => destination.tables)];
  return lanes.some(({ state }) => state === 'paused') || (await share.settings()).applied !== undefined;
}

async function showNews(share: ShareClient, seen: Map<string, unknown>): Promise<void> {
  for (const { name, version, deliveredAt, lastDelivery, failure } of (await share.status()).tables) {
    const news = failure?.message ?? deliveredAt;
    if (seen.get(name) === news) continue;
    seen.set(name, news);
    if (failure) printFailure(failure, name);
    else if (lastDelivery) {
      const what = `${lastDelivery.kind.padEnd(9)}  ${describeDelivery(lastDelivery)}`;
      print(
        `${paint('dim', deliveredAt?.slice(11, 19) ?? '')}  ${name.padEnd(10)}  version ${version}  ${what}`,
      );
    }
  }
}

async function compare(engine: Engine, out: StorePath, mart: string): Promise<void> {
  await engine.run(`ATTACH ${literal(mart)} AS mart (READ_ONLY)`);
  for (const [name, source] of Object.entries(shopTables)) {
    const files = await verdict(
      engine,
      source,
      `SELECT * FROM (${(await readTable(engine, out.at('acme'), name)).query})`,
    );
    const lake = await verdict(engine, source, (await readLake(engine, out.at('lake', name))).query);
    const table = await verdict(engine, source, `SELECT * FROM mart.main.${name}`);
    const past = await engine.count(`SELECT 1 FROM mart.main.${name}_history WHERE NOT _is_current`);
    print(
      `  ${name.padEnd(10)}  files  ${files}`,
      `  ${''.padEnd(10)}  lake   ${lake}, as Delta Lake and Iceberg`,
      `  ${''.padEnd(10)}  table  ${table}, and ${formatCount(past, 'past state')} in ${name}_history`,
    );
  }
}

async function verdict(engine: Engine, source: string, copy: string): Promise<string> {
  const differences = await engine.count(
    `(${source} EXCEPT ALL ${copy}) UNION ALL (${copy} EXCEPT ALL ${source})`,
  );
  if (differences > 0) process.exitCode = 1;
  const result =
    differences === 0
      ? paint('green', 'equal to the source')
      : paint('red', `${differences} differ from the source`);
  return `${formatCount(await engine.count(copy), 'row')}, ${result}`;
}
