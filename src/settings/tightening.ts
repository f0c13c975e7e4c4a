import { firstNames } from '../core/names.ts';
import { selectingSetting, selectsLess } from './column-selection.ts';
import { receives, type DestinationSettings } from './destination.ts';
import { newColumnRule, isWithheld, includesName, filterSettings, type FilterSettings } from './filter.ts';
import type { Share } from './share.ts';
import { tenantsIn } from './tenancy.ts';
import { withTenantDefaults } from './tenant-defaults.ts';

const remains = 'What was delivered earlier remains with them, until "luge backfill --destination --purge".';

/** Each setting, and whether an edit of it may withhold something that was sent before. */
const tightens: Record<keyof FilterSettings, (from: FilterSettings, to: FilterSettings) => boolean> = {
  where: (from, to) => to.where.some((filter) => !from.where.includes(filter)),
  columns: (from, { columns }) => selectsLess(from, { columns }),
  exclude: (from, { exclude }) => selectsLess(from, { exclude }),
  mask: (from, to) => to.mask.some((name) => !includesName(from.mask, name) && !isWithheld(from, name)),
};

/** Past this many destinations that lose the same, one warning tells of them all. */
const mostNamed = 3;

/** A warning for each table that an edit reads less of, or gives a destination less of. An edit takes nothing back. */
export function tighteningWarnings(from: Share, to: Share): string[] {
  return [...sourceWarnings(from, to), ...destinationWarnings(from, to)];
}

function sourceWarnings(from: Share, to: Share): string[] {
  return Object.entries(to.tables)
    .filter(([name, after]) => Object.hasOwn(from.tables, name) && selectsLess(from.tables[name]!, after))
    .map(
      ([name, after]) =>
        `Less of ${name} is read, by "${selectingSetting(after)}". Its older versions still hold those columns until "keepVersions" removes them, and what destinations got earlier remains with them.`,
    );
}

function destinationWarnings(from: Share, to: Share): string[] {
  const losers = new Map<string, string[]>();
  for (const [name, own] of Object.entries(to.destinations)) {
    if (!Object.hasOwn(from.destinations, name)) continue;
    const before = withTenantDefaults(from.destinations[name]!, from.tenantDefaults, false);
    const after = withTenantDefaults(own, to.tenantDefaults, false);
    const ofTables = Object.keys(from.tables)
      .filter((table) => Object.hasOwn(to.tables, table) && receives(before, table, from))
      .map((table) =>
        receives(after, table, to) ? lossOf(before, after, table) : `no longer gets ${table}`,
      );
    for (const loss of [tenantLoss(before, after), ...ofTables])
      if (loss && !losers.get(loss)?.push(name)) losers.set(loss, [name]);
  }
  return [...losers].flatMap(([loss, names]) =>
    (names.length > mostNamed ? [`Each of ${firstNames(names, mostNamed)}`] : names).map(
      (subject) => `${subject} ${loss}. ${remains}`,
    ),
  );
}

function lossOf(before: DestinationSettings, after: DestinationSettings, table: string): string | undefined {
  const [from, to] = [filterSettings(before, table), filterSettings(after, table)];
  const settings = Object.entries(tightens).flatMap(([setting, isTighter]) =>
    isTighter(from, to) ? setting : [],
  );
  const stillAllowed = newColumnRule(after, table)?.allow;
  if (stillAllowed && before.tables?.[table]?.allow?.some((name) => !includesName(stillAllowed, name)))
    settings.push('allow');
  return settings.length > 0 ? `gets less of ${table}, by "${settings.join('" and "')}"` : undefined;
}

function tenantLoss(before: DestinationSettings, { tenant }: DestinationSettings): string | undefined {
  if (tenant === undefined || tenant === before.tenant) return undefined;
  if (before.tenant === undefined) return "no longer gets every tenant's rows";
  const kept = new Set(tenantsIn(tenant));
  const lost = tenantsIn(before.tenant).filter((each) => !kept.has(each));
  return lost.length > 0 ? `no longer gets the rows of tenant ${lost.join(', ')}` : undefined;
}
