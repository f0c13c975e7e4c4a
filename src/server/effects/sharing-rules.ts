// What follows from a change in whether a table is shared, and with whom.
import { selectingSetting } from '../../settings/column-selection.ts';
import { listed, type Rule, type TableChange } from './rule.ts';

export const sharingRules: readonly Rule[] = [
  ({ wasShared, secrets }) =>
    !wasShared &&
    secrets.length > 0 && {
      level: 'warning',
      title: 'Likely secrets are shared',
      message: `To keep ${secrets.join(', ')} in the source, share the table in luge.yaml instead, with "exclude".`,
    },
  ({ wasShared, after, tie }) =>
    after?.everyTenant &&
    (!wasShared || tie.before !== tie.after) && {
      level: 'warning',
      title: 'Every tenant gets all its rows',
      message: "Choose this only for a table that holds no tenant's own rows, such as a list of countries.",
    },
  ({ before, after, tie }) =>
    before &&
    after &&
    tie.before !== tie.after && {
      level: 'warning',
      title: 'Rows may change tenants',
      message: `Each row goes to ${tie.after}, and no longer to ${tie.before}. What a tenant got earlier stays in their older versions.`,
    },
  ({ before, after, adopters }) =>
    !before &&
    after &&
    adopters.length > 0 && {
      level: 'warning',
      title: 'May take over a folder or table',
      message: `"adopt" is set for ${listed(adopters)}, so what is already there under this name is taken over.`,
      destinations: adopters,
    },
  ({ after, listedBy }) =>
    !after &&
    listedBy.length > 0 && {
      level: 'warning',
      title: 'Leaves its destinations',
      message: `It is taken off the list of ${listed(listedBy)}, along with any filter or mask. Sharing it again does not put it back.`,
      destinations: listedBy,
    },
  ({ before, after, isOff }) =>
    before &&
    !after &&
    !isOff && {
      level: 'warning',
      title: 'Its settings are forgotten',
      message: 'Any table that is later shared under this name is delivered to the same folder.',
    },
  (change) =>
    !change.wasShared &&
    change.after && {
      level: 'info',
      title: change.before ? 'Is shared again' : 'Starts being shared',
      message: whereItGoes(change),
      destinations: [...change.recipients, ...change.failing],
    },
  ({ wasShared, before, after, tie }) =>
    !wasShared &&
    before &&
    !after?.everyTenant &&
    tie.after !== undefined && {
      level: 'warning',
      title: 'Tenants get it afresh',
      message:
        'Their parts of it were not kept up, so each is delivered all its rows again, as a new version.',
    },
  ({ wasShared, after, isOff }) =>
    wasShared &&
    !after && {
      level: 'info',
      title: 'Stops being shared',
      message: `Nothing more is delivered. No file and no table is deleted.${isOff ? ' It keeps its name, settings, filters and masks for when it is switched on, but not a pause.' : ''}`,
    },
  ({ wasShared, isOff }) =>
    !wasShared &&
    isOff && {
      level: 'info',
      title: 'Stays switched off',
      message: 'These settings wait for when it is switched on.',
    },
];

function whereItGoes({ after, isReceived, recipients, failing, tie }: TableChange): string {
  const selecting = after && selectingSetting(after);
  const columns = selecting ? `, and the columns that "${selecting}" lets through,` : ' and columns';
  const firstStep = isReceived ? 'read from the received folder' : "delivered to the share's folder";
  return [
    `All its rows${columns} are ${firstStep}${recipients.length > 0 ? `, and go on to ${listed(recipients)}` : ''}.`,
    failing.length > 0 &&
      `They are ${recipients.length > 0 ? 'also ' : ''}meant for ${listed(failing)}, where the check fails.`,
    tie.after && `Among tenants, each row goes to ${tie.after}.`,
  ]
    .filter(Boolean)
    .join(' ');
}
