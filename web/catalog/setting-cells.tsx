import type { ReactNode } from 'react';
import { methods } from '../../src/core/method.ts';
import { formatCount } from '../../src/core/quantities.ts';
import type { TableSettings } from '../../src/settings/table.ts';
import { useMayAct } from '../role.ts';
import { ColumnPicker, columnSettings, type ColumnSetting } from './column-picker.tsx';
import { methodOf, needsOf, type Choice, type TableEdit } from './edits.ts';
import type { Row } from './rows.ts';
import { HistoryPicker, LoadPicker, MergePicker, type OfferedChoices } from './strategy-pickers.tsx';
import { TiePicker } from './tie-picker.tsx';

interface Props {
  readonly row: Row;
  readonly offer: OfferedChoices;
  readonly tenantColumn?: string;
  /** Goes last in the row. */
  readonly skip: ReactNode;
  readonly onChoose: (choice: Choice) => void;
}

const unused = <span className="unused">–</span>;

export function SettingCells(props: Props & { settings: TableSettings; tieFault?: string }): ReactNode {
  const { row, settings, offer, tenantColumn, tieFault, skip, onChoose } = props;
  const method = methodOf(row, settings);
  const mayFlag = methods[method].keyed && row.source?.kind !== 'folder';
  const used: ColumnSetting[] = [...needsOf(row, settings), ...(mayFlag ? (['deleteFlag'] as const) : [])];
  const common = { of: row.name, onChoose };
  return (
    <>
      {tenantColumn !== undefined && (
        <td>
          {row.isIncluded ? (
            <span className="unused">No tenant</span>
          ) : (
            <TiePicker {...{ row, settings, onChoose }} shared={tenantColumn} fault={tieFault} />
          )}
        </td>
      )}
      <td>
        <LoadPicker {...common} value={method} offer={offer} suggested={row.source?.suggestions.method} />
      </td>
      {offer.isAdvanced && (
        <>
          <td>
            <MergePicker {...common} value={settings.merge} method={method} />
          </td>
          <td>
            <HistoryPicker {...common} value={settings.history} />
          </td>
        </>
      )}
      {(Object.keys(columnSettings) as ColumnSetting[]).map((setting, index, all) => (
        <td key={setting}>
          {used.includes(setting) ? <ColumnPicker {...{ row, setting, settings, onChoose }} /> : unused}
          {index === all.length - 1 && skip}
        </td>
      ))}
    </>
  );
}

export function UnsharedCell(props: Props & { edit: TableEdit }): ReactNode {
  const { row, edit, offer, tenantColumn, skip, onChoose } = props;
  const { name, saved, source, isShared } = row;
  const mayForget = useMayAct() && saved && !isShared;
  const columns = source ? ` · ${formatCount(source.columns.length, 'column')}` : '';
  const isForgotten = edit === null;
  return (
    <td
      colSpan={(offer.isAdvanced ? 6 : 4) + (tenantColumn === undefined ? 0 : 1)}
      className="muted unshared"
    >
      {saved
        ? `Switched off · ${isForgotten ? 'its settings will be forgotten' : 'its settings are kept'}`
        : `Not shared${columns}`}
      {mayForget && (
        <button
          className="button"
          aria-label={`${isForgotten ? 'Keep' : 'Forget'} the settings of ${name}`}
          onClick={() => onChoose(isForgotten ? false : null)}
        >
          {isForgotten ? 'Keep' : 'Forget'}
        </button>
      )}
      {skip}
    </td>
  );
}
