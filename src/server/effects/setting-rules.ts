// What follows from a change in how a table is read or merged.
import { methods } from '../../core/method.ts';
import { histories, removesAbsentRows, strategies } from '../../settings/merges.ts';
import { listed, type Rule } from './rule.ts';

export const settingRules: readonly Rule[] = [
  ({ after, targets }) =>
    after?.keepOnlyLatestBatch &&
    after.merge !== 'auto' &&
    strategies[after.merge].removes === 'absent' && {
      level: 'danger',
      title: 'Rows will be removed',
      message: `Each load into ${listed(targets) || 'a database'} will remove every row that is not in the latest increment, even though the source still has it.`,
      destinations: targets,
    },
  ({ before, after, targets }) =>
    before &&
    after &&
    targets.length > 0 &&
    !removesAbsentRows(before) &&
    removesAbsentRows(after) && {
      level: 'warning',
      title: 'Kept rows are removed',
      message: `Rows that the ${before.merge} merge kept in ${listed(targets)}, though the source deleted or replaced them, ${after.history === 'type1' ? 'are removed for good' : 'stop being current'}.`,
      destinations: targets,
    },
  ({ name, before, after }) =>
    before &&
    after &&
    (before.from ?? name) !== (after.from ?? name) && {
      level: 'warning',
      title: 'Another table is read',
      message: `Whoever got "${before.from ?? name}" under this name gets "${after.from ?? name}" instead.`,
    },
  ({ before, after }) =>
    before?.deleteFlag !== undefined &&
    after &&
    after.deleteFlag !== before.deleteFlag && {
      level: 'warning',
      title: 'Deleted rows return',
      message: `"${before.deleteFlag}" is no longer the delete flag, so the rows that it marks are delivered like any other.`,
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
          ? `The next load into ${listed(targets)} merges the latest state in full, under the new settings.`
          : 'No database gets this table yet, so its merge and history settings wait for one.',
      destinations: targets,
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
];
