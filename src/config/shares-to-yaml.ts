import { stringify } from 'yaml';
import { formatSettings } from '../settings/format.ts';
import { shareSettings, type Share } from '../settings/share.ts';
import { tableSettings, type TableSettings } from '../settings/table.ts';

const { source, tables, ...shareDefaults } = shareSettings.parse({ source: '-', tables: {} });
const [tableDefaults, formatDefaults] = [tableSettings.parse({}), formatSettings.parse({})];

/** Shares as a person would write them in the file: with the defaults left out. */
export function sharesToYaml(shares: readonly Share[]): string {
  const written = shares.map(({ name, ...share }) => {
    const format = without(formatDefaults, share.format);
    const own = {
      tables: tablesAsWritten(share.tables),
      ...(share.switchedOff && { switchedOff: tablesAsWritten(share.switchedOff) }),
    };
    return [name, without({ ...shareDefaults, format: {} }, { ...share, format, ...own })] as const;
  });
  return stringify({ shares: Object.fromEntries(written) }, { aliasDuplicateObjects: false });
}

function tablesAsWritten(named: Share['tables']): object {
  return Object.fromEntries(
    Object.entries(named).map(([name, settings]) => [name, tableAsWritten(settings)]),
  );
}

export function tableAsWritten(settings: TableSettings): Partial<TableSettings> {
  return without(tableDefaults, settings);
}

function without(defaults: Record<string, unknown>, settings: object): object {
  return Object.fromEntries(
    Object.entries(settings)
      .filter(([key, value]) => JSON.stringify(value) !== JSON.stringify(defaults[key]))
      .map(([key, value]: [string, unknown]) => [
        key,
        /^(key|cursor)$/.test(key) && Array.isArray(value) && value.length === 1 ? value[0] : value,
      ]),
  );
}
