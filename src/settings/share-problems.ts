import { nearest } from '../core/names.ts';
import { selectionProblems } from './column-selection.ts';
import { deliveredName, lakeFormatOf, receives, type DestinationSettings } from './destination.ts';
import { filterProblems, filterSettings, newColumnProblems } from './filter.ts';
import { loadProblems } from './load.ts';
import type { SettingProblem } from './problem.ts';
import type { ShareSettings } from './share-fields.ts';
import { extractionProblems } from './table.ts';
import { withTenantDefaults } from './tenant-defaults.ts';
import { destinationTenantProblems, shareTenantProblems, tableTenantProblems } from './tenant-problems.ts';

/** Settings that are each well formed, but cannot work together. */
export function shareProblems(share: ShareSettings): SettingProblem[] {
  const tables = Object.keys(share.tables);
  const destinations = Object.entries(share.destinations);
  return [
    ...shareTenantProblems(share),
    ...(share.include && !share.store
      ? [{ path: ['include'], message: 'needs a share that reads a database, and has a "store"' }]
      : []),
    ...within(['tables'], clashes(tables)),
    ...within(['switchedOff'], switchedOffProblems(share)),
    ...Object.entries(share.tables).flatMap(([name, table]) =>
      within(
        ['tables', name],
        [
          ...(share.store ? [...extractionProblems(table), ...loadProblems(table)] : []),
          ...tableTenantProblems(share, name),
          ...selectionProblems(share, name),
        ],
      ),
    ),
    ...within(['tenantDefaults'], tableListProblems({ connection: '', ...share.tenantDefaults }, share)),
    ...destinations.flatMap(([name, destination]) =>
      within(['destinations', name], destinationProblems(destination, share)),
    ),
  ];
}

/** What keeps one destination from working in a share. Paths start at the destination. */
export function destinationProblems(own: DestinationSettings, share: ShareSettings): SettingProblem[] {
  const destination = withTenantDefaults(own, share.tenantDefaults, own.schema === undefined);
  const outsideDefaults = Object.keys(own.tables ?? {})
    .filter((name) => !receives(destination, name))
    .map((name) => ({
      path: ['tables', name],
      message: 'is not among the tables of "tenantDefaults"; add it there, or set "tenantDefaults: false"',
    }));
  return [
    ...destinationTenantProblems(own, share),
    ...outsideDefaults,
    ...tableListProblems(destination, share),
    ...writeOnlyProblems(destination, share),
    ...lakeProblems(destination),
    ...upkeepProblems(destination),
  ];
}

function tableListProblems(destination: DestinationSettings, share: ShareSettings): SettingProblem[] {
  const tables = Object.keys(share.tables);
  const unknown = Object.keys(destination.tables ?? {})
    .filter((name) => !tables.includes(name) && !Object.hasOwn(share.switchedOff ?? {}, name))
    .map((name) => {
      const close = nearest(name, tables);
      const otherwise = share.include ? '; "luge init --update" lists those that were included' : '';
      return {
        path: [name],
        message: `is not a table of this share${close ? `; did you mean "${close}"?` : otherwise}`,
      };
    });
  const names = tables
    .filter((name) => receives(destination, name))
    .map((name) => deliveredName(destination, name));
  const filters = Object.keys(destination.tables ?? {}).flatMap((name) =>
    within(
      [name],
      [
        ...filterProblems(filterSettings(destination, name), share.tables[name] ?? {}),
        ...newColumnProblems(destination, name),
      ],
    ),
  );
  return destination.tables ? within(['tables'], [...unknown, ...clashes(names), ...filters]) : [];
}

/** Their other settings are checked when they are switched on. */
function switchedOffProblems({ tables, switchedOff = {} }: ShareSettings): SettingProblem[] {
  const shared = new Map(Object.keys(tables).map((name) => [name.toLowerCase(), name]));
  return Object.keys(switchedOff).flatMap((name) => {
    const rival = shared.get(name.toLowerCase());
    return rival
      ? { path: [name], message: `has the name of the shared table "${rival}"; keep one of them` }
      : [];
  });
}

function lakeProblems(destination: DestinationSettings): SettingProblem[] {
  const { keepHistory, writeOnly } = destination;
  if (!lakeFormatOf(destination))
    return keepHistory === undefined
      ? []
      : [{ path: ['keepHistory'], message: 'applies only to "format: { type: lake }"' }];
  return writeOnly
    ? [{ path: ['writeOnly'], message: 'cannot go with a lake, whose files Luge must read and delete' }]
    : [];
}

function upkeepProblems(destination: DestinationSettings): SettingProblem[] {
  if (lakeFormatOf(destination))
    return (['keepVersions', 'compactAfter'] as const)
      .filter((setting) => destination[setting] !== undefined)
      .map((setting) => ({ path: [setting], message: 'does not apply to a lake, which has "keepHistory"' }));
  return destination.writeOnly && destination.keepVersions !== undefined
    ? [{ path: ['keepVersions'], message: 'cannot go with "writeOnly", as Luge may delete nothing there' }]
    : [];
}

function writeOnlyProblems(
  { writeOnly, adopt }: DestinationSettings,
  share: ShareSettings,
): SettingProblem[] {
  if (writeOnly && share.store === undefined)
    return [{ path: ['writeOnly'], message: 'needs a share with a "store" of its own, to keep the log in' }];
  return writeOnly && adopt === true
    ? [
        {
          path: ['adopt'],
          message: 'must be the highest version in the folder, as "writeOnly" cannot list it',
        },
      ]
    : [];
}

/** Many file systems and databases ignore letter case, so such names would share a folder or a table. */
function clashes(names: string[]): SettingProblem[] {
  const seen = new Map<string, string>();
  return names.flatMap((name) => {
    const earlier = seen.get(name.toLowerCase());
    seen.set(name.toLowerCase(), name);
    return earlier
      ? [{ path: [name], message: `would be confused with "${earlier}"; rename one of them` }]
      : [];
  });
}

function within(path: string[], problems: SettingProblem[]): SettingProblem[] {
  return problems.map((problem) => ({ ...problem, path: [...path, ...problem.path] }));
}
