// What will follow from an edit of a share's tables.
import { methods } from '../core/method.ts';
import { firstNames } from '../core/names.ts';
import { tablesToBackfill } from '../settings/changes.ts';
import { receives } from '../settings/destination.ts';
import { removesAbsentRows, histories, strategies } from '../settings/merges.ts';
import type { Share } from '../settings/share.ts';
import type { TableSettings } from '../settings/table.ts';
import type { Effect } from './schemas/edit.ts';

type Consequence = Omit<Effect, 'tables'>;

interface TableEdit {
  readonly name: string;
  readonly before?: TableSettings;
  readonly after?: TableSettings;
  readonly backfills: boolean;
  /** The destinations that get the table, each with its filter. */
  readonly recipients: readonly string[];
  /** Those of them that are databases. */
  readonly targets: readonly string[];
  /** The folders and destinations that have `adopt` set, and so take over what they find under its name. */
  readonly adopters: readonly string[];
  /** The destinations that had settings of their own for it. */
  readonly listedBy: readonly string[];
}

const named = (destinations: readonly string[]): string => firstNames(destinations, 10);

const rules: readonly ((edit: TableEdit) => Consequence | false | undefined)[] = [
  ({ after, targets }) =>
    after?.keepOnlyLatestBatch &&
    after.merge !== 'auto' &&
    strategies[after.merge].removes === 'absent' && {
      level: 'danger',
      title: 'Rows will be removed',
      message: `Each load into ${named(targets) || 'a database'} will remove every row that is not in the latest increment, even though the source still has it.`,
    },
  ({ before, after, targets }) =>
    before &&
    after &&
    targets.length > 0 &&
    !removesAbsentRows(before) &&
    removesAbsentRows(after) && {
      level: 'warning',
      title: 'Kept rows are removed',
      message: `Rows that the ${before.merge} merge kept in ${named(targets)}, though the source deleted or replaced them, ${after.history === 'type1' ? 'are removed for good' : 'stop being current'}.`,
    },
  ({ name, before, after }) =>
    before &&
    after &&
    (before.from ?? name) !== (after.from ?? name) && {
      level: 'warning',
      title: 'Another table is read',
      message: `Whoever got "${before.from ?? name}" under this name gets "${after.from ?? name}" instead.`,
    },
  ({ before, adopters }) =>
    !before &&
    adopters.length > 0 && {
      level: 'warning',
      title: 'May take over a folder or table',
      message: `"adopt" is set for ${named(adopters)}, so what is already there under this name is taken over.`,
    },
  ({ before, after }) =>
    before?.deleteFlag !== undefined &&
    after &&
    after.deleteFlag !== before.deleteFlag && {
      level: 'warning',
      title: 'Deleted rows return',
      message: `"${before.deleteFlag}" is no longer the delete flag, so the rows that it marks are delivered like any other.`,
    },
  ({ after, listedBy }) =>
    !after &&
    listedBy.length > 0 && {
      level: 'warning',
      title: 'Leaves its destinations',
      message: `It is taken off the list of ${named(listedBy)}, along with any filter or mask. Sharing it again does not put it back.`,
    },
  ({ backfills }) =>
    backfills && {
      level: 'warning',
      title: 'Backfill',
      message: 'The whole table is read from the source again, and delivered as a new version.',
    },
  ({ before, after }) =>
    after &&
    methods[after.method].increments === 'window' &&
    before?.method !== after.method && {
      level: 'info',
      title: 'Only changes are read',
      message: `${methods[after.method].explanation} A row that is deleted outright is not noticed.`,
    },
  ({ before, after, targets }) =>
    before &&
    after &&
    (before.merge !== after.merge || before.history !== after.history) && {
      level: 'info',
      title: 'Merged afresh',
      message:
        targets.length > 0
          ? `The next load into ${named(targets)} merges the latest state in full, under the new settings.`
          : 'No database gets this table yet, so its merge and history settings wait for one.',
    },
  ({ before, after, targets }) =>
    after &&
    targets.length > 0 &&
    before?.history !== after.history &&
    histories[after.history].experimental && {
      level: 'warning',
      title: `${histories[after.history].title} is experimental`,
      message: histories[after.history].explanation,
    },
  ({ before, recipients }) =>
    !before && {
      level: 'info',
      title: 'Starts being shared',
      message: `All its rows and columns are delivered to the share's folder${recipients.length > 0 ? `, and go on to ${named(recipients)}` : ''}.`,
    },
  ({ after }) =>
    !after && {
      level: 'info',
      title: 'Stops being shared',
      message: 'Nothing more is delivered. No file and no table is deleted.',
    },
];

/** The gravest first, each with the tables that it applies to. */
export function effectsOf(
  from: Share,
  to: Share,
  changed: readonly string[],
  isTarget: (connection: string) => boolean,
): Effect[] {
  const backfills = new Set(tablesToBackfill(from, to));
  const [before, after] = [new Map(Object.entries(from.tables)), new Map(Object.entries(to.tables))];
  const lists = Object.entries(from.destinations).filter(([, { tables }]) => tables);
  const edits = changed.map((name) => {
    const receiving = Object.entries(to.destinations).filter(([, settings]) => receives(settings, name, to));
    return {
      name,
      before: before.get(name),
      after: after.get(name),
      backfills: backfills.has(name),
      // One that was added at run time keeps its own list.
      listedBy: lists.flatMap(([destination, settings]) =>
        receives(settings, name) && !receives(to.destinations[destination] ?? settings, name)
          ? destination
          : [],
      ),
      recipients: receiving.map(([destination, { where }]) =>
        where === undefined ? destination : `${destination} (where ${where})`,
      ),
      adopters: [
        ...(to.adopt ? ["the share's folder"] : []),
        ...receiving.flatMap(([destination, { adopt = false }]) => (adopt === false ? [] : destination)),
      ],
      targets: receiving.flatMap(([destination, { connection }]) =>
        isTarget(connection) ? destination : [],
      ),
    };
  });
  const effects = new Map<string, Consequence & { tables: string[] }>();
  for (const rule of rules) {
    for (const edit of edits) {
      const consequence = rule(edit);
      if (!consequence) continue;
      const effect = effects.get(consequence.message) ?? { ...consequence, tables: [] };
      effects.set(consequence.message, effect);
      effect.tables.push(edit.name);
    }
  }
  return [...effects.values()];
}
