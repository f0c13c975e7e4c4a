import type { ReactNode } from 'react';
import type { TablePatch } from '../../src/server/schemas/edit.ts';
import type { TenancySettings } from '../../src/settings/tenancy-fields.ts';
import type { Option } from '../parts/option-list.tsx';
import { SettingPicker } from './setting-picker.tsx';
import type { Row } from './rows.ts';
import { tiePatch } from './ties.ts';

interface Props {
  readonly row: Row;
  readonly settings: TenancySettings;
  /** The share's `tenantColumn`. */
  readonly shared: string;
  readonly fault?: string;
  readonly onChoose: (choice: TablePatch) => void;
}

export function TiePicker({ row, settings, shared, fault, onChoose }: Props): ReactNode {
  const current = optionOf(settings, shared);
  const isUnsaid = fault !== undefined && !settings.tenantVia && !settings.tenantColumn;

  function options(): Option<string>[] {
    const offered = (row.ties ?? []).map((tie) => ({
      ...optionOf(tie.settings, shared),
      tag: tie.isSuggested ? 'Suggested' : undefined,
    }));
    // The file may have a tie that no foreign key declares.
    const own = [settings, row.saved ?? {}].filter(({ tenantVia }) => tenantVia);
    const all = [...own.map((each) => optionOf(each, shared)), ...offered];
    return [...new Map(all.map((option) => [option.value, option])).values()];
  }

  return (
    <SettingPicker
      label={`Tenant of ${row.name}`}
      options={options}
      chosen={[current.value]}
      onPick={(value) => onChoose(JSON.parse(value) as TablePatch)}
      isWrong={fault !== undefined}
      isDisabled={!row.source}
      tip={fault ?? current.tip}
    >
      {isUnsaid ? 'Choose…' : current.title}
    </SettingPicker>
  );
}

function optionOf(settings: TenancySettings, shared: string): Option<string> {
  const { tenantColumn = shared, tenantVia, everyTenant } = settings;
  const value = JSON.stringify(tiePatch(settings));
  if (everyTenant)
    return { value, title: 'Every tenant', note: 'gets all rows', tip: 'Every tenant gets all its rows.' };
  if (!tenantVia)
    return { value, title: tenantColumn, tip: `Each row goes to the tenant in its "${tenantColumn}".` };
  const links = Object.entries(tenantVia);
  const parents = new Set(links.map(([, text]) => text.slice(0, text.lastIndexOf('.'))));
  return {
    value,
    title: `Via ${[...parents].join(', ')}`,
    note: Object.keys(tenantVia).join(', '),
    tip: `Each row goes to the tenant of its parent: ${links.map((link) => link.join(' = ')).join(' and ')}.`,
  };
}
