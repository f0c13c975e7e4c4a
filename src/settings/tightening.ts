import { selectingSetting, selectsLess } from './column-selection.ts';
import { receives, type DestinationSettings } from './destination.ts';
import { newColumnRule, isWithheld, includesName, filterSettings, type FilterSettings } from './filter.ts';
import type { Share } from './share.ts';
import { tenantsIn } from './tenancy.ts';

const remains = 'What was delivered earlier remains with them.';

/** Each setting, and whether an edit of it may withhold something that was sent before. */
const tightens: Record<keyof FilterSettings, (from: FilterSettings, to: FilterSettings) => boolean> = {
  where: (from, to) => to.where.some((filter) => !from.where.includes(filter)),
  columns: (from, { columns }) => selectsLess(from, { columns }),
  exclude: (from, { exclude }) => selectsLess(from, { exclude }),
  mask: (from, to) => to.mask.some((name) => !includesName(from.mask, name) && !isWithheld(from, name)),
};

/** A warning for each table that an edit reads less of, or gives a destination less of. Nothing is ever taken back. */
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
  return Object.entries(to.destinations).flatMap(([name, after]) => {
    const before = Object.hasOwn(from.destinations, name) ? from.destinations[name] : undefined;
    if (!before) return [];
    const kept = Object.keys(from.tables).filter(
      (table) => Object.hasOwn(to.tables, table) && receives(before, table),
    );
    const ofTables = kept.flatMap((table) => {
      if (!receives(after, table)) return [`${name} no longer gets ${table}. ${remains}`];
      const settings = Object.entries(tightens)
        .filter(([, isTighter]) => isTighter(filterSettings(before, table), filterSettings(after, table)))
        .map(([setting]) => `"${setting}"`);
      const stillAllowed = newColumnRule(after, table)?.allow;
      if (stillAllowed && before.tables?.[table]?.allow?.some((name) => !includesName(stillAllowed, name)))
        settings.push('"allow"');
      return settings.length > 0
        ? [`${name} gets less of ${table}, by ${settings.join(' and ')}. ${remains}`]
        : [];
    });
    return [...tenantWarnings(name, before, after), ...ofTables];
  });
}

function tenantWarnings(
  name: string,
  before: DestinationSettings,
  { tenant }: DestinationSettings,
): string[] {
  if (tenant === undefined) return [];
  if (before.tenant === undefined) return [`${name} no longer gets every tenant's rows. ${remains}`];
  const kept = new Set(tenantsIn(tenant));
  const lost = tenantsIn(before.tenant).filter((each) => !kept.has(each));
  return lost.length > 0 ? [`${name} no longer gets the rows of tenant ${lost.join(', ')}. ${remains}`] : [];
}
