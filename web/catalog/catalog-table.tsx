import type { ReactNode } from 'react';
import type { Share } from '../../src/settings/share.ts';
import { LongTable } from '../parts/long-table.tsx';
import { useMayAct } from '../role.ts';
import { CatalogRow } from './catalog-row.tsx';
import { columnSettings } from './column-picker.tsx';
import type { Row } from './rows.ts';
import type { OfferedChoices } from './strategy-pickers.tsx';
import { tieFault } from './ties.ts';
import type { EditableDraft } from './use-draft.ts';
import type { Ticks } from './use-ticks.ts';

interface Props {
  readonly rows: readonly Row[];
  readonly draft: EditableDraft;
  /** The settings with the edits. */
  readonly edited: Share;
  readonly ticks: Ticks;
  readonly offer: OfferedChoices;
  readonly isSourceRead: boolean;
}

const tenant = { title: 'Tenant', tip: "What says whose each row is: a column, or its parent's tenant." };

export function CatalogTable({ rows, draft, edited, ticks, offer, isSourceRead }: Props): ReactNode {
  const [{ edits, apply }, { names, select }] = [draft, ticks];
  const mayAct = useMayAct();
  const { tenantColumn } = edited;
  const explained = (setting: string, { title, tip }: typeof tenant): ReactNode => (
    <th key={setting} className={`column ${setting}`}>
      <span className="explained" tabIndex={0} data-tip={tip}>
        {title}
      </span>
    </th>
  );
  const head = (
    <>
      {mayAct && (
        <td className="tick">
          <input
            type="checkbox"
            aria-label="Select all"
            checked={rows.every(({ name }) => names.has(name))}
            onChange={({ target }) => select(rows, target.checked)}
          />
        </td>
      )}
      <th className="name">Table</th>
      <th className="toggle">Shared</th>
      {tenantColumn !== undefined && explained('tenant', tenant)}
      <th className="load">Load strategy</th>
      {offer.isAdvanced && <th className="merge">Merge strategy</th>}
      {offer.isAdvanced && <th className="history">History</th>}
      {Object.entries(columnSettings).map((entry) => explained(...entry))}
    </>
  );
  return (
    <LongTable label="Catalog" head={head} rows={rows}>
      {(row, position) => (
        <CatalogRow
          key={row.name}
          share={edited.name}
          edit={edits.get(row.name)}
          tieFault={tieFault(row, edited)}
          isSelected={names.has(row.name)}
          {...{ row, position, offer, tenantColumn, isSourceRead, select, apply }}
        />
      )}
    </LongTable>
  );
}
