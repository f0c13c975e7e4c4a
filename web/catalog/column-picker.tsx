import type { ReactNode } from 'react';
import type { TablePatch } from '../../src/server/schemas/edit.ts';
import type { TableSettings } from '../../src/settings/table.ts';
import type { Option } from '../parts/option-list.tsx';
import { Picker } from '../parts/picker.tsx';
import { columnsRead, suggestedColumns } from './edits.ts';
import type { Row } from './rows.ts';

export const columnSettings = {
  key: { title: 'Key', tip: 'The columns that identify a row.' },
  cursor: { title: 'Cursor', tip: 'A column that rises whenever a row is added or changed: the watermark.' },
  deleteFlag: {
    title: 'Delete flag',
    tip: 'A column that marks a row as deleted: true, not zero, or a time.',
  },
};

export type ColumnSetting = keyof typeof columnSettings;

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

  function options(): Option<string>[] {
    const suggested = suggestedColumns(row, settings.method, setting);
    const fitting = columns
      .filter((column) => column.suits.includes(setting) || chosen.includes(column.name))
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
      ...gone,
      ...fitting,
    ];
  }

  function pick(column: string): void {
    const key = chosen.includes(column) ? chosen.filter((other) => other !== column) : [...chosen, column];
    if (setting === 'key') onChoose({ key: key.length > 0 ? key : null });
    else if (column === '') onChoose({ [setting]: null });
    else if (!chosen.includes(column)) onChoose(isOptional ? { deleteFlag: column } : { cursor: [column] });
  }

  return (
    <Picker
      label={`${columnSettings[setting].title} of ${name}`}
      options={options}
      chosen={chosen.length > 0 ? chosen : ['']}
      onPick={pick}
      isMultiple={setting === 'key'}
      isWrong={!isOptional && named.length === 0}
      isDisabled={!source}
      tip={named.length > 1 ? named.join(', ') : undefined}
    >
      {named.join(', ') || (isOptional ? <span className="muted">None</span> : 'Choose…')}
    </Picker>
  );
}
