// What keeps edits from being saved. Each fault has a control in its table's row that mends it.
import { flagClash } from '../../src/settings/needed-settings.ts';
import type { Share } from '../../src/settings/share.ts';
import { isIncomplete, settingsOf, type Edits } from './edits.ts';
import type { Row } from './rows.ts';
import { tieFault } from './ties.ts';

/** Each is followed by a count of tables. */
export const remedies = {
  columns: 'Choose a key or a cursor for',
  deleteFlag: 'Choose another delete flag for',
  tenant: 'Choose a tie to tenants for',
  parent: 'Share the parent, or choose another tie, for',
};

export type Fault = keyof typeof remedies;

/** By table. One that is not edited counts only where an edit of its parent has cut it off from its tenants. */
export function faultsOf(
  rows: readonly Row[],
  edits: Edits,
  before: Share,
  after: Share,
): Map<string, Fault> {
  function faultOf(row: Row): Fault | undefined {
    const edit = edits.get(row.name);
    const settings = edit && settingsOf(row, edit);
    if (settings && isIncomplete(row, edit)) return 'columns';
    if (settings && flagClash(settings) && !(row.saved && flagClash(row.saved) === flagClash(settings)))
      return 'deleteFlag';
    if (!tieFault(row, after) || (!settings && tieFault(row, before))) return undefined;
    return after.tables[row.name]?.tenantVia ? 'parent' : 'tenant';
  }
  return new Map(
    rows.flatMap((row) => {
      const fault = faultOf(row);
      return fault ? [[row.name, fault]] : [];
    }),
  );
}
