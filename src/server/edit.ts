import { LugeError } from '../core/errors.ts';
import { isIncludedTable } from '../settings/included-tables.ts';
import { requireSettings } from '../settings/parse.ts';
import { applyPatch } from '../settings/patch.ts';
import { namedShare, type Share } from '../settings/share.ts';
import type { Edit } from './schemas/edit.ts';

/** A table that is taken out also leaves the lists that name it: the destinations', and the tenants' default. */
export function edited(share: Share, { tables }: Edit): Share {
  const included = Object.keys(tables).find((name) => isIncludedTable(share, name));
  if (included !== undefined) {
    throw new LugeError(
      'config-invalid',
      `"${included}" is shared by "include", and has no settings of its own.`,
      'List it in the file with "luge init --update", or leave it out with a "!" pattern.',
    );
  }
  const remaining = (named: object): object =>
    Object.fromEntries(Object.entries(named).filter(([name]) => tables[name] !== null));
  const pruned = (list: { tables?: object }): object =>
    list.tables ? { ...list, tables: remaining(list.tables) } : list;
  const destinations = Object.entries(share.destinations).map(([name, own]) => [name, pruned(own)] as const);
  const running = new Map(Object.entries(share.tables));
  const changed = Object.entries(tables).map(([name, patch]): [string, object] => [
    name,
    applyPatch(running.get(name) ?? {}, patch ?? {}),
  ]);
  return requireSettings(namedShare, {
    ...share,
    tables: remaining({ ...share.tables, ...Object.fromEntries(changed) }),
    ...(share.tenantDefaults && { tenantDefaults: pruned(share.tenantDefaults) }),
    destinations: Object.fromEntries(destinations),
  });
}
