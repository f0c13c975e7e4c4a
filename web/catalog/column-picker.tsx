import type { ReactNode } from 'react';
import type { CatalogColumn } from '../../src/server/schemas/catalog.ts';
import type { TablePatch } from '../../src/server/schemas/edit.ts';
import { flagClash } from '../../src/settings/needed-settings.ts';
import type { TableSettings } from '../../src/settings/table.ts';
import type { Option } from '../parts/option-list.tsx';
import { columnsRead, suggestedColumns } from './edits.ts';
import type { Row } from './rows.ts';
import { SettingPicker } from './setting-picker.tsx';

export const columnSettings = {
  key: { title: 'Key', tip: 'The columns that identify a row.' },
  cursor: { title: 'Cursor', tip: 'A column that rises whenever a row is added or changed: the watermark.' },
  deleteFlag: {
    title: 'Delete flag',
    tip: 'A column that marks a row as deleted: true, not zero, or a time.',
  },
};

export type ColumnSetting = keyof typeof columnSettings;

/** No column has this name. */
const wholeCursor = '\0';

interface Props {
  readonly row: Row;
  readonly setting: ColumnSetting;
  readonly settings: TableSettings;
  readonly onChoose: (choice: TablePatch) => void;
}

export function ColumnPicker({ row, setting, settings, onChoose }: Props): ReactNode {
  const { name, source } = row;
  const columns = columnsRead(row);
  const named = [settings[setting] ?? []].flat();
  const isOptional = setting === 'deleteFlag';
  // The file may spell a column in another letter case.
  const chosen = named.map(
    (given) => columns.find((column) => column.name.toLowerCase() === given.toLowerCase())?.name ?? given,
  );
  const clash = isOptional ? flagClash(settings) : undefined;
  // Only the file makes a cursor of several columns. It is one option, and any column takes its place.
  const composite =
    setting === 'cursor' && row.saved?.cursor?.[1] !== undefined ? row.saved.cursor : undefined;
  const isComposite = setting === 'cursor' && named.length > 1;

  function suits({ name: column, suits: roles }: CatalogColumn): boolean {
    const tried = isOptional
      ? { deleteFlag: column }
      : { key: undefined, cursor: undefined, [setting]: [column] };
    return roles.includes(setting) && !flagClash({ ...settings, ...tried });
  }

  function options(): Option<string>[] {
    const suggested = suggestedColumns(row, settings.method, setting);
    const fitting = columns
      .filter((column) => suits(column) || chosen.includes(column.name))
      .map(({ name: value, type }) => ({
        value,
        title: value,
        note: type.toLowerCase(),
        tag: suggested.includes(value) ? 'Suggested' : undefined,
      }))
      .sort((a, b) => Number(!a.tag) - Number(!b.tag));
    const gone = chosen
      .filter((value) => !fitting.some((option) => option.value === value))
      .map((value) => ({ value, title: value, note: 'not in the source' }));
    return [
      ...(isOptional || fitting.length === 0 ? [{ value: '', title: 'None' }] : []),
      ...(composite ? [{ value: wholeCursor, title: composite.join(', '), note: 'as saved' }] : []),
      ...gone,
      ...fitting,
    ];
  }

  function pick(column: string): void {
    const key = chosen.includes(column) ? chosen.filter((other) => other !== column) : [...chosen, column];
    if (column === '') onChoose({ [setting]: null });
    else if (setting === 'key') onChoose({ key: key.length > 0 ? key : null });
    else if (column === wholeCursor) onChoose({ cursor: composite });
    else if (isComposite || !chosen.includes(column))
      onChoose(isOptional ? { deleteFlag: column } : { cursor: [column] });
  }

  return (
    <SettingPicker
      label={`${columnSettings[setting].title} of ${name}`}
      options={options}
      chosen={isComposite ? [wholeCursor] : chosen.length > 0 ? chosen : ['']}
      onPick={pick}
      isMultiple={setting === 'key'}
      isWrong={isOptional ? clash !== undefined : named.length === 0}
      isDisabled={!source}
      tip={clash ?? (named.length > 1 ? named.join(', ') : undefined)}
    >
      {named.join(', ') || (isOptional ? <span className="muted">None</span> : 'Choose…')}
    </SettingPicker>
  );
}
