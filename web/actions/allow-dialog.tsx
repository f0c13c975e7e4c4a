import { useState, type ReactNode } from 'react';
import { formatCount } from '../../src/core/quantities.ts';
import { describeScope } from '../../src/scheduler/scope.ts';
import type { Allowance } from '../../src/server/schemas/remedies.ts';
import { sharePath } from '../api.ts';
import { Notice } from '../parts/notice.tsx';
import { Answered } from '../parts/placeholders.tsx';
import { useAnswer } from '../use-answer.ts';
import { ActionDialog } from './action-dialog.tsx';

interface Props {
  readonly share: string;
  readonly table: string;
  readonly destination: string;
  readonly columns: readonly string[];
  readonly onClose: () => void;
}

/** No column is ticked for the person, as what has been sent cannot be called back. */
export function AllowDialog({ share, table, destination, columns: held, onClose }: Props): ReactNode {
  const [columns, setColumns] = useState<readonly string[]>([]);
  const path = `${sharePath(share, table)}/allow`;
  const asked = useAnswer<Allowance>(`${path}/preview`, { body: { destination, columns: held } });
  const everyTenant = asked.answer?.everyTenant;
  const done = `Allowed ${formatCount(columns.length, 'column')}`;
  return (
    <ActionDialog
      title={`Allow new columns of ${describeScope(share, { table, destination })}?`}
      verb={everyTenant ? 'Allow for every tenant' : 'Allow'}
      request={
        asked.answer && columns.length > 0
          ? { path, body: { destination, columns, everyTenant }, done }
          : undefined
      }
      onClose={onClose}
    >
      <p>The table is synced, and those that you tick are sent unmasked, with their values for all rows.</p>
      <Answered asked={asked}>
        {() => (
          <>
            {everyTenant && (
              <Notice level="warning" title="Every tenant gets them">
                {destination} takes this table's settings from <code>tenantDefaults</code>, so they are
                allowed there.
              </Notice>
            )}
            <fieldset className="choices">
              <legend>Held back</legend>
              {held.map((column) => (
                <label key={column}>
                  <input
                    type="checkbox"
                    checked={columns.includes(column)}
                    onChange={({ target }) =>
                      setColumns(
                        held.filter((each) => (each === column ? target.checked : columns.includes(each))),
                      )
                    }
                  />
                  {column}
                </label>
              ))}
            </fieldset>
          </>
        )}
      </Answered>
    </ActionDialog>
  );
}
