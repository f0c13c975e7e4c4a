import { dirname, resolve } from 'node:path';
import type { ConnectionSettings } from '../connectors/connections.ts';
import { connectors } from '../connectors/registry.ts';
import { parseSettings, under, type Problem } from '../settings/parse.ts';
import type { Share } from '../settings/share.ts';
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

/** Reads and checks a config file. Only connections take variables, so that no secret can reach a workflow. */
export async function loadConfig(path: string): Promise<Config> {
  const file: YamlFile = await YamlFile.read(path);
  const outline = parseSettings(configOutline, file.data() ?? {});
  if (outline.problems) file.refuse(outline.problems);

  const problems: Problem[] = [];
  const connections = Object.fromEntries(
    Object.entries(outline.value.connections).map(([name, written]) => [
      name,
      connectionSettings(name, written, problems),
    ]),
  );
  const shares = Object.entries(outline.value.shares).map(([name, share]) => ({ ...share, name }));
  for (const share of shares)
    problems.push(...under(['shares', share.name], connectionProblems(share, connections)));
  if (problems.length > 0) file.refuse(problems);
  return { directory: dirname(resolve(path)), connections, shares };
}

function connectionSettings(
  name: string,
  written: ConnectionSettings,
  problems: Problem[],
): ConnectionSettings {
  const path = ['connections', name];
  const known = problems.length;
  const filled = expandVariables(written, path, problems);
  const connector = connectors[written.type];
  if (!connector || problems.length > known) return written;
  const parsed = parseSettings(connector.settings, filled);
  if (!parsed.problems) return parsed.value as ConnectionSettings;
  problems.push(...under(path, parsed.problems));
  return written;
}
