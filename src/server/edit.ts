import { LugeError } from '../core/errors.ts';
import { isIncludedTable } from '../settings/included-tables.ts';
import { flagClash } from '../settings/needed-settings.ts';
import { parseSettings, type Problem } from '../settings/parse.ts';
import { namedShare, type Share } from '../settings/share.ts';
import { applyEdits, newTable, tableStates } from '../settings/table-edits.ts';
import type { Edit } from './schemas/edit.ts';

/** The settings after an edit. Refuses one that they could not run with. */
export function edited(share: Share, { tables }: Edit): Share {
  const included = Object.keys(tables).find((name) => isIncludedTable(share, name));
  if (included !== undefined) {
    throw new LugeError(
      'config-invalid',
      `"${included}" is shared by "include", and has no settings of its own.`,
      'List it in the file with "luge init --update", or leave it out with a "!" pattern.',
    );
  }
  const parsed = parseSettings(namedShare, applyEdits(share, new Map(Object.entries(tables))));
  if (parsed.problems) {
    const hint = 'Choose otherwise, or change in luge.yaml a setting that the catalog does not show.';
    throw new LugeError('config-invalid', parsed.problems.slice(0, 10).map(inWords).join('\n'), hint);
  }
  const before = tableStates(share);
  for (const [name, after] of Object.entries(parsed.value.tables)) {
    const clash = flagClash(after);
    if (clash && clash !== flagClash(before.get(name) ?? newTable))
      throw new LugeError('config-invalid', `In the table "${name}", ${clash}`, 'Choose another column.');
  }
  return parsed.value;
}

/** Says where a problem lies to someone who has the catalog before them, and not the file. */
function inWords(problem: Problem): string {
  const path = problem.path.map(String);
  const [owner, rest] =
    path[0] === 'destinations'
      ? [`the destination "${path[1]}"`, path.slice(2)]
      : path[0] === 'tenantDefaults'
        ? ["the tenants' defaults", path.slice(1)]
        : [undefined, path];
  const [part, table, setting] = rest;
  if (table === undefined || (part !== 'tables' && part !== 'switchedOff'))
    return `In ${owner ?? 'the share'}, ${part === undefined ? 'the whole' : `"${part}"`} ${problem.message}.`;
  const place = `table "${table}"${owner ? ` of ${owner}` : ''}`;
  if (setting === undefined) return `The ${place} ${problem.message}.`;
  // What is said of these two starts with their value.
  const subject = setting === 'method' || setting === 'merge' ? `the ${setting}` : `"${setting}"`;
  return `In the ${place}, ${subject} ${problem.message}.`;
}
