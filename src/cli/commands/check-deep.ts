import { withAdded } from '../../client/added-under-edit.ts';
import { loadConfig, type Config } from '../../config/load-config.ts';
import { Connections } from '../../connectors/connections.ts';
import { mapConcurrently } from '../../core/concurrency.ts';
import { LugeError } from '../../core/errors.ts';
import type { Check } from '../../core/finding.ts';
import { tryUse } from '../../trials/try-use.ts';
import { usesOf, type Use } from '../../trials/uses.ts';
import { exitCodeFor, printChecks } from '../check-lines.ts';
import { interruption } from '../interruption.ts';
import type { CommonOptions } from '../options.ts';
import { print, printJson } from '../output.ts';
import { shareNamed } from '../target.ts';
import { version } from '../version.ts';

export interface DeepOptions extends CommonOptions {
  readonly schema?: string;
  readonly connection?: string;
}

interface TrialReport {
  readonly name: string;
  readonly type: string;
  readonly role: Use['role'];
  /** The type of the store that it delivered to. */
  readonly store?: string;
  readonly seconds: number;
  readonly findings: readonly Check[];
}

export async function checkDeep(share: string | undefined, options: DeepOptions): Promise<void> {
  const { schema, json } = options;
  if (!schema) {
    const hint = 'Name one in which it may make tables, or that it may create: --schema luge_check.';
    throw new LugeError('usage', 'A deep check needs a schema to work in.', hint);
  }
  const config = await withAddedDestinations(await loadConfig(options.config));
  const uses = chosenUses(config, share, options.connection);
  const about = { luge: version, node: process.version, platform: `${process.platform} ${process.arch}` };
  if (!json) print(`Luge ${about.luge}, Node ${about.node}, ${about.platform}`);

  const connections: TrialReport[] = [];
  // One by one, as two connections may lead to one schema.
  for (const use of uses) {
    const tried = await report(config, use, schema);
    connections.push(tried);
    // An interrupted trial proves nothing, but what it left behind must be reported.
    const findings = interruption.aborted ? tried.findings.slice(-1) : tried.findings;
    const store = tried.store ? `, with a store of type ${tried.store}` : '';
    if (!json || interruption.aborted)
      printChecks(`${tried.name} (${tried.type}) as a ${tried.role}${store}: ${tried.seconds} s`, findings);
    interruption.throwIfAborted();
  }
  process.exitCode = exitCodeFor(connections);
  if (json) printJson({ ...about, connections });
}

/** They may load into a database that the file's do not. A store that is down is for the plain check to report. */
async function withAddedDestinations(config: Config): Promise<Config> {
  const connections = new Connections(config.connections, config.directory);
  const shares = await mapConcurrently(config.shares, 8, (share) =>
    withAdded(connections, share).catch(() => share),
  );
  await connections.close();
  return { ...config, shares };
}

function chosenUses(config: Config, share: string | undefined, connection: string | undefined): Use[] {
  const all = usesOf(config, share === undefined ? undefined : [shareNamed(share, config.shares)]);
  const chosen = all.filter((use) => connection === undefined || use.connection === connection);
  if (chosen.length > 0) return chosen;
  const where = share === undefined ? 'The file has' : `Share "${share}" uses`;
  const names = [...new Set(all.map((use) => use.connection))];
  throw new LugeError(
    'usage',
    `${where} no database connection${connection === undefined ? '' : ` called "${connection}"`}.`,
    names.length > 0 ? `Use one of ${names.join(', ')}.` : 'Run "luge check" without --deep to try stores.',
  );
}

async function report(config: Config, use: Use, schema: string): Promise<TrialReport> {
  const startedAt = performance.now();
  const findings = await tryUse(config, use, schema, interruption);
  const store = use.role === 'source' ? use.share?.store : undefined;
  return {
    name: use.connection,
    type: config.connections[use.connection]!.type,
    role: use.role,
    store: store && config.connections[store]?.type,
    seconds: Math.round((performance.now() - startedAt) / 100) / 10,
    findings,
  };
}
