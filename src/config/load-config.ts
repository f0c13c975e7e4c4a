import type { ConnectionSettings } from '../connectors/connections.ts';
import { connectors } from '../connectors/registry.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { parseSettings, under, type Problem } from '../settings/parse.ts';
import type { Share } from '../settings/share.ts';
import { ConfigFiles } from './config-files.ts';
import { configOutline } from './config-schema.ts';
import { connectionProblems } from './connection-problems.ts';
import { expandVariables } from './variables.ts';
import { YamlFile } from './yaml-file.ts';

export interface Config {
  /** The file's folder: where relative paths start, and where `.luge/` is kept. */
  readonly directory: string;
  readonly connections: Readonly<Record<string, ConnectionSettings>>;
  readonly shares: readonly Share[];
}

/** Kept beside them, as a config is plain data. */
const origins = new WeakMap<Config, ConfigFiles>();

/** What a config was read from. */
export function filesOf(config: Config): ConfigFiles {
  return origins.get(config)!;
}

/** Reads and checks a config file. Only connections take variables, so that no secret can reach a workflow. */
export async function loadConfig(path: string): Promise<Config> {
  return readConfig(path, await ConfigFiles.at(path));
}

export async function readConfig(path: string, files: ConfigFiles): Promise<Config> {
  const file: YamlFile = await YamlFile.read(path);
  const outline = parseSettings(configOutline, file.data() ?? {});
  if (outline.problems) file.refuse(outline.problems);

  const problems: Problem[] = [];
  const connections = Object.fromEntries(
    await mapConcurrently(Object.entries(outline.value.connections), 8, async ([name, written]) => {
      const settings = await connectionSettings(name, written, files);
      problems.push(...settings.problems);
      return [name, settings.value] as const;
    }),
  );
  const shares = Object.entries(outline.value.shares).map(([name, share]) => ({ ...share, name }));
  for (const share of shares)
    problems.push(...under(['shares', share.name], connectionProblems(share, connections)));
  if (problems.length > 0) file.refuse(problems);
  const config = { directory: files.directory, connections, shares };
  origins.set(config, files);
  return config;
}

async function connectionSettings(
  name: string,
  written: ConnectionSettings,
  files: ConfigFiles,
): Promise<{ value: ConnectionSettings; problems: Problem[] }> {
  const [path, problems] = [['connections', name], [] as Problem[]];
  const filled = await expandVariables(written, path, files, problems);
  const connector = connectors[written.type];
  if (!connector || problems.length > 0) return { value: written, problems };
  const parsed = parseSettings(connector.settings, filled);
  return parsed.problems
    ? { value: written, problems: under(path, parsed.problems) }
    : { value: parsed.value as ConnectionSettings, problems };
}
