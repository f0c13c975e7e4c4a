import { memo, type ReactNode } from 'react';
import { Switch } from '../parts/switch.tsx';
import { MayAct, useMayAct } from '../role.ts';
import { settingsOf, type Choice, type TableEdit } from './edits.ts';
import { NameCell } from './name-cell.tsx';
import type { Row } from './rows.ts';
import { SettingCells, UnsharedCell } from './setting-cells.tsx';
import { SkipButton } from './skip-button.tsx';
import type { OfferedChoices } from './strategy-pickers.tsx';

interface Props {
  readonly share: string;
  readonly row: Row;
  readonly position: number;
  readonly edit: TableEdit;
  readonly offer: OfferedChoices;
  /** The share's, if it has tenants. */
  readonly tenantColumn?: string;
  readonly tieFault?: string;
  readonly isSourceRead: boolean;
  readonly isSelected: boolean;
  readonly select: (rows: readonly Row[], isSelected: boolean) => void;
  readonly apply: (rows: readonly Row[], choice: Choice) => void;
}

export const CatalogRow = memo(function CatalogRow(props: Props): ReactNode {
  const { share, row, position, edit, offer, tenantColumn, tieFault, isSourceRead, isSelected } = props;
  const settings = settingsOf(row, edit);
  const mayAct = useMayAct();
  const mayEdit = mayAct && !row.isIncluded;
  const cells = { row, offer, tenantColumn, onChoose: (choice: Choice) => props.apply([row], choice) };
  const skip = edit !== undefined && <SkipButton to="save-bar">Skip to saving</SkipButton>;
  return (
    <tr
      aria-rowindex={position}
      className={`${edit === undefined ? '' : 'edited'} ${isSelected ? 'selected' : ''}`}
    >
      {mayAct && (
        <td className="tick">
          <input
            type="checkbox"
            aria-label={`Select ${row.name}`}
            checked={isSelected}
            onChange={({ target }) => props.select([row], target.checked)}
          />
        </td>
      )}
      <NameCell {...{ share, row, isSourceRead }} unseen={offer.isAdvanced ? undefined : settings}>
        {isSelected && <SkipButton to="bulk-bar">Skip to bulk edit</SkipButton>}
      </NameCell>
      <td>
        <Switch
          aria-label={`Share ${row.name}`}
          checked={settings !== undefined}
          disabled={!mayEdit}
          onChange={cells.onChoose}
        />
      </td>
      <MayAct value={mayEdit}>
        {settings ? (
          <SettingCells {...cells} {...{ settings, tieFault, skip }} />
        ) : (
          <UnsharedCell {...cells} {...{ edit, skip }} />
        )}
      </MayAct>
    </tr>
  );
});
