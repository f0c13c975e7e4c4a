import { writeFile } from 'node:fs/promises';
import { addTables } from '../../config/add-tables.ts';
import { configOutline } from '../../config/config-schema.ts';
import { loadConfig } from '../../config/load-config.ts';
import { isShared, starterWarnings } from '../../config/starter-share.ts';
import { YamlFile } from '../../config/yaml-file.ts';
import { Connections } from '../../connectors/connections.ts';
import { mapConcurrently } from '../../core/concurrency.ts';
import { LugeError } from '../../core/errors.ts';
import { firstNames } from '../../core/names.ts';
import { formatCount } from '../../core/quantities.ts';
import { tablesToAdd, type TablesToAdd } from '../../discovery/tables-to-add.ts';
import { Roster } from '../../recipients/roster.ts';
import { isRestricted } from '../../settings/destination.ts';
import { requireSettings } from '../../settings/parse.ts';
import type { Share } from '../../settings/share.ts';
import { readText } from '../../system/read-text.ts';
import { print, visible, warningLine } from '../output.ts';
import { shareNamed } from '../target.ts';

interface Update extends TablesToAdd {
  readonly share: Share;
  /** The destinations that `include` gives no table, but that get each one that the share lists. */
  readonly restricted: readonly string[];
}

/** Adds new tables to one share of the file, or to each. If any share fails, the file stays as it was. */
export async function updateFile(path: string, name?: string): Promise<void> {
  const config = await loadConfig(path);
  const named = name === undefined ? config.shares : [shareNamed(name, config.shares)];
  const shares = named.filter(({ store }) => store !== undefined);
  if (shares.length === 0) {
    const message = name
      ? `Share "${name}" reads no database.`
      : `${path} has no share that reads a database.`;
    throw new LugeError('usage', message, 'To add a share, run "luge init" without --update.');
  }
  const connections = new Connections(config.connections, config.directory);
  const updates = await mapConcurrently(shares, 4, (share) => planUpdate(connections, share)).finally(() =>
    connections.close(),
  );

  const before = await readText(path);
  const text = updates.reduce((sofar, { share, tables }) => {
    // A table that was left out before has its comment already.
    const untold = tables.filter((table) => isShared(table) || !before.includes(`Left out ${table.from}. `));
    return untold.length > 0 ? addTables(sofar, path, share.name, untold) : sofar;
  }, before);
  if (text !== before) {
    requireSettings(configOutline, YamlFile.parse(text, path).data());
    await writeFile(path, text);
  }
  print(...updates.flatMap(updateLines));
  if (updates.some(({ tables }) => tables.some(isShared)))
    print(
      `Read ${path}, and take out what you do not want to share. Then run "luge check" and "luge apply".`,
    );
}

async function planUpdate(connections: Connections, share: Share): Promise<Update> {
  const { destinations } = (await Roster.read(connections, share)).share;
  const restricted = Object.entries(destinations).flatMap(([name, destination]) =>
    !destination.tables && (isRestricted(destination) || !Object.hasOwn(share.destinations, name))
      ? name
      : [],
  );
  return { share, restricted, ...(await tablesToAdd(connections, share)) };
}

function updateLines({ share, tables, hasBegun, restricted }: Update): string[] {
  const added = tables.filter(isShared).map(({ name }) => name);
  const notes = [
    !hasBegun && 'It has delivered nothing yet, so every table that it does not list counts as new.',
    restricted.length > 0 && `Once the file is applied, they also go to ${firstNames(restricted)}.`,
  ].flatMap((note) => (note && added.length > 0 ? `${share.name}: ${note}` : []));
  const news =
    added.length > 0
      ? `added ${formatCount(added.length, 'table')}: ${firstNames(added, 20)}`
      : 'no table to add';
  return [
    visible(`${share.name}: ${news}`),
    ...[...notes, ...starterWarnings(tables)].map((line) => warningLine(line)),
  ];
}
