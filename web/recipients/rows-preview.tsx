import { useEffect, useState, type ReactNode } from 'react';
import { formatCount } from '../../src/core/quantities.ts';
import type { RowsPreview } from '../../src/server/schemas/recipient.ts';
import type { NewDestination } from '../../src/settings/added-destination.ts';
import { call, destinationPath } from '../api.ts';
import { Dialog } from '../parts/dialog.tsx';
import { FailureNotice } from '../parts/failure-notice.tsx';
import { ChoiceField } from '../parts/field.tsx';
import { Notice } from '../parts/notice.tsx';
import { Loading } from '../parts/placeholders.tsx';
import { formatTime } from '../parts/time.tsx';
import { useRequest } from '../use-request.ts';

interface Props {
  readonly share: string;
  readonly destination: string;
  /** For one that is yet to be added. */
  readonly settings?: NewDestination;
}

/** The only place where the console shows rows. They are asked for when it opens, and forgotten when it closes. */
export function PreviewButton({ isDisabled, ...subject }: Props & { isDisabled?: boolean }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button className="button" disabled={isDisabled} onClick={() => setOpen(true)}>
        Preview rows
      </button>
      {isOpen && (
        <Dialog title={`What ${subject.destination} gets`} onClose={() => setOpen(false)}>
          <Preview {...subject} />
        </Dialog>
      )}
    </>
  );
}

function Preview({ share, destination, settings }: Props): ReactNode {
  const [table, setTable] = useState<string>();
  const [others, setOthers] = useState<readonly string[]>([]);
  const { answer, failure, send } = useRequest<RowsPreview>(table);
  async function ask(): Promise<RowsPreview> {
    const found = await call<RowsPreview>('POST', `${destinationPath(share, destination)}/preview`, {
      settings,
      table,
    });
    if (table === undefined) setOthers(found.others);
    return found;
  }
  useEffect(() => send(ask), [table]);
  return (
    <>
      {others.length > 0 && (
        <ChoiceField
          title={`It gets ${formatCount(others.length, 'more table')}`}
          options={others.map((name) => ({ value: name, title: name }))}
          value={table}
          onChange={setTable}
        />
      )}
      <FailureNotice failure={failure} />
      {!answer && !failure && <Loading />}
      {answer?.tables.length === 0 && <Notice level="warning" title="It gets no table." />}
      {answer?.tables.map((each) => (
        <section key={each.name} className="previewed">
          <h3>{each.name}</h3>
          {'failure' in each ? <FailureNotice failure={each.failure} /> : <Rows {...each} />}
        </section>
      ))}
    </>
  );
}

function Rows(table: Extract<RowsPreview['tables'][number], { rows: number }>): ReactNode {
  const { name, rows, columns, heldBack, sample, deliveredAt } = table;
  return (
    <>
      <small>
        {formatCount(rows, 'row')}, {deliveredAt ? `as of ${formatTime(deliveredAt)}` : 'in the source now'}
      </small>
      <div className="sample" tabIndex={0} role="group" aria-label={`Rows of ${name}`}>
        <table>
          <thead>
            <tr>
              {columns.map((column) => (
                <th key={column.name}>
                  {column.name} <small>{column.masked ? 'masked' : column.type.toLowerCase()}</small>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {sample.map((row, position) => (
              <tr key={position}>
                {row.map((text, index) => (
                  <td key={index}>{text ?? <i className="muted">NULL</i>}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {heldBack.length > 0 && (
        <Notice level="warning" title={`New columns are held back: ${heldBack.join(', ')}.`} />
      )}
    </>
  );
}
