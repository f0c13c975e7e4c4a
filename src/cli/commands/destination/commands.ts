import type { DestinationsClient } from '../../../client/destinations-client.ts';
import { Session } from '../../../client/session.ts';
import { loadConfig } from '../../../config/load-config.ts';
import { LugeError } from '../../../core/errors.ts';
import { isObject } from '../../../core/is-object.ts';
import { formatCount } from '../../../core/quantities.ts';
import type { Outcome } from '../../../recipients/added/add.ts';
import { requireNotInFile } from '../../../recipients/added/added-destinations.ts';
import type { DestinationQuery, NewDestination } from '../../../settings/added-destination.ts';
import { unlessInterrupted } from '../../interruption.ts';
import type { CommonOptions } from '../../options.ts';
import { print, printJson, tabulate, visible, warningLine } from '../../output.ts';
import { runningShares } from '../../target.ts';
import { settingsInFile, settingsInFlags, type SettingsFlags } from './given-settings.ts';
import { purge, type PurgeOptions } from './upkeep.ts';

/** Without a name, the file has many destinations by their names, and the flags apply to each. */
export async function add(share: string, name: string | undefined, options: SettingsFlags): Promise<void> {
  if (name === undefined && options.file === undefined)
    throw new LugeError(
      'usage',
      'There is no destination to add.',
      'Name one, or give --file with many by their names.',
    );
  const written = await settingsInFile(options.file);
  const destinations = Object.entries(name === undefined ? written : { [name]: written }).map(
    ([each, settings]) => [
      each,
      isObject(settings) ? { ...settings, ...settingsInFlags(options) } : settings,
    ],
  );
  const given = Object.fromEntries(destinations) as Record<string, NewDestination>;
  // The running share does not know of those that the file has gained since it was applied.
  const inFile = (await loadConfig(options.config)).shares.find((each) => each.name === share);
  if (inFile) for (const each of Object.keys(given)) requireNotInFile(inFile, each);
  report(await using(share, options, (client) => client.addAll(given)), options, 'Added', 'Already there:');
}

export async function update(
  share: string,
  name: string,
  options: SettingsFlags & { readonly unset?: readonly string[] },
): Promise<void> {
  const unset = Object.fromEntries((options.unset ?? []).map((setting) => [setting, null]));
  const patch = { ...(await settingsInFile(options.file)), ...settingsInFlags(options), ...unset };
  if (Object.keys(patch).length === 0)
    throw new LugeError('usage', 'There is nothing to change.', 'Give settings as flags, or with --file.');
  report(
    await using(share, options, (client) => client.update(name, patch)),
    options,
    'Updated',
    'Already so:',
  );
}

export async function remove(
  share: string,
  name: string,
  options: CommonOptions & PurgeOptions,
): Promise<void> {
  if (options.purge) return purge(share, name, options);
  const outcome = await using(share, options, (client) => client.remove(name));
  report(outcome, options, 'Removed', 'There is no destination');
  if (outcome.changed.length > 0 && !options.json) print('What was delivered stays with them.');
}

export async function list(
  share: string,
  { search, after, limit, ...options }: CommonOptions & DestinationQuery,
): Promise<void> {
  const page = await using(share, options, (client) => client.list({ search, after, limit }));
  if (options.json) return printJson(page);
  if (page.destinations.length === 0) return print('No destination was found.');
  const rows = page.destinations.map(({ name, origin, type = 'missing', address, settings }) => [
    name,
    origin,
    settings.allTenants ? '(all)' : [settings.tenant ?? []].flat().join(', '),
    `${address ?? settings.connection} (${type})`,
    settings.schema ?? settings.prefix ?? '',
  ]);
  print(...tabulate([['NAME', 'ORIGIN', 'TENANT', 'CONNECTION', 'PREFIX OR SCHEMA'], ...rows]));
  if (page.next !== undefined)
    print(
      visible(
        `There are ${page.total} in all. For the next page, give --after ${JSON.stringify(page.next)}.`,
      ),
    );
}

export async function externalId(share: string, name: string, options: CommonOptions): Promise<void> {
  const id = await using(share, options, (client) => client.externalId(name));
  if (options.json) printJson({ externalId: id });
  else print(id);
}

export async function rekey(share: string, options: CommonOptions): Promise<void> {
  const result = await using(share, options, (client) => client.rekey());
  if (options.json) printJson(result);
  else
    print(
      `Encrypted ${formatCount(result.changed, 'connection')} with the first key; ${result.unchanged} had it already.`,
    );
}

async function using<T>(
  share: string,
  options: CommonOptions,
  work: (client: DestinationsClient) => Promise<T>,
): Promise<T> {
  return Session.use(await loadConfig(options.config), {}, async (session) => {
    await runningShares(session, share);
    await session.needWorker('answers');
    return unlessInterrupted(work(session.client.destinations(share)));
  });
}

function report(outcome: Outcome, { json }: CommonOptions, did: string, didNot: string): void {
  if (json) return printJson(outcome);
  const line = (words: string, names: readonly string[]): string[] =>
    names.length === 0
      ? []
      : [
          visible(
            `${words} ${names.length > 5 ? formatCount(names.length, 'destination') : names.join(', ')}.`,
          ),
        ];
  print(
    ...line(did, outcome.changed),
    ...line(didNot, outcome.unchanged),
    ...outcome.warnings.map(warningLine),
  );
}
