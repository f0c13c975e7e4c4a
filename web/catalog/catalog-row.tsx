import { memo, type ReactNode } from 'react';
import { methods } from '../../src/core/method.ts';
import { formatCount } from '../../src/core/quantities.ts';
import { histories, strategyFor } from '../../src/settings/merges.ts';
import type { TableSettings } from '../../src/settings/table.ts';
import { Switch } from '../parts/switch.tsx';
import { linkTo } from '../routes.ts';
import { ColumnPicker, columnSettings, type ColumnSetting } from './column-picker.tsx';
import { methodOf, needsOf, settingsOf, type Choice, type TableEdit } from './edits.ts';
import type { Row } from './rows.ts';
import { HistoryPicker, LoadPicker, MergePicker, type OfferedChoices } from './strategy-pickers.tsx';

interface Props {
  readonly share: string;
  readonly row: Row;
  readonly position: number;
  readonly edit: TableEdit;
  readonly offer: OfferedChoices;
  readonly isSourceRead: boolean;
  readonly isSelected: boolean;
  readonly select: (rows: readonly Row[], isSelected: boolean) => void;
  readonly apply: (rows: readonly Row[], choice: Choice) => void;
}

export const CatalogRow = memo(function CatalogRow(props: Props): ReactNode {
  const { share, row, position, edit, offer, isSourceRead, isSelected, select, apply } = props;
  const { name, from, saved, source } = row;
  const settings = settingsOf(row, edit);
  const onChoose = (choice: Choice): void => apply([row], choice);
  const problem = source ? source.problem : isSourceRead && `The source has no table "${from}".`;
  return (
    <tr
      aria-rowindex={position}
      className={`${edit === undefined ? '' : 'edited'} ${isSelected ? 'selected' : ''}`}
    >
      <td>
        <input
          type="checkbox"
          aria-label={`Select ${name}`}
          checked={isSelected}
          onChange={({ target }) => select([row], target.checked)}
        />
      </td>
      <th scope="row">
        {saved ? (
          <a href={linkTo({ share, table: name })} title={name}>
            {name}
          </a>
        ) : (
          <span title={name}>{name}</span>
        )}{' '}
        {from !== name && <small>{from}</small>}{' '}
        {source?.kind === 'view' && <span className="tag">View</span>}
        {problem && <Tag tone="error" title="Unreadable" tip={problem} />}
        {settings && !offer.isAdvanced && <AdvancedTag settings={settings} />}
      </th>
      <td>
        <Switch aria-label={`Share ${name}`} checked={settings !== undefined} onChange={onChoose} />
      </td>
      {settings ? (
        <SettingCells {...{ row, settings, offer, onChoose }} />
      ) : (
        <td colSpan={offer.isAdvanced ? 6 : 4} className="muted unshared">
          Not shared{source && ` · ${formatCount(source.columns.length, 'column')}`}
        </td>
      )}
    </tr>
  );
});

interface CellProps extends Pick<Props, 'row' | 'offer'> {
  readonly settings: TableSettings;
  readonly onChoose: (choice: Choice) => void;
}

function SettingCells({ row, settings, offer, onChoose }: CellProps): ReactNode {
  const method = methodOf(row, settings);
  const mayFlag = methods[method].keyed && row.source?.kind !== 'folder';
  const used: ColumnSetting[] = [...needsOf(row, settings), ...(mayFlag ? (['deleteFlag'] as const) : [])];
  const common = { of: row.name, onChoose };
  return (
    <>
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
      {(Object.keys(columnSettings) as ColumnSetting[]).map((setting) => (
        <td key={setting}>
          {used.includes(setting) ? (
            <ColumnPicker {...{ row, setting, settings, onChoose }} />
          ) : (
            <span className="unused">–</span>
          )}
        </td>
      ))}
    </>
  );
}

/** Tells of the settings that are out of sight while Advanced options is off. */
function AdvancedTag({ settings: { merge, method, history } }: { settings: TableSettings }): ReactNode {
  if (merge === 'auto' && history === 'type2') return null;
  const tip = `${strategyFor(merge, method).title}, ${histories[history].title.toLowerCase()}.\nTurn on Advanced options to change these.`;
  return <Tag title="Advanced" tip={tip} />;
}

function Tag({ tone = '', title, tip }: { tone?: string; title: string; tip: string }): ReactNode {
  return (
    <span className={`tag ${tone}`} tabIndex={0} data-tip={tip}>
      {title}
    </span>
  );
}
