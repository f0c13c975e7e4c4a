import { isNested, typeName, type Column } from '../core/column.ts';
import { LugeError } from '../core/errors.ts';
import { firstNames } from '../core/names.ts';
import { formatCount } from '../core/quantities.ts';
import type { Engine } from '../engine/engine.ts';
import { canonicalText } from '../engine/row-hash.ts';
import { literal } from '../engine/sql.ts';
import type { Share } from '../settings/share.ts';
import { sharedTable } from '../settings/shared-table.ts';
import { splitTables } from '../settings/tenancy.ts';
import { fromText, valueName, type ValueSet } from './value-set.ts';

/** What someone has asked to erase: a table's rows that have these values, or a tenant's in every table. */
export type Selection =
  | {
      readonly table: string;
      readonly columns: readonly string[];
      readonly keys: readonly (readonly string[])[];
    }
  | { readonly tenant: string };

/** Parents first. */
export function tablesOf(share: Share, selection: Selection): string[] {
  if (share.store === undefined) {
    const message = `Share "${share.name}" only reads its folder, and would load the rows from there again.`;
    throw new LugeError('usage', message, 'Ask the sender to erase them.');
  }
  if ('table' in selection) return [sharedTable(share, selection.table).name];
  if (share.tenantColumn !== undefined) {
    requireNoneIncluded(share);
    requireNoneSwitchedOff(share);
    return splitTables(share);
  }
  const message = `Share "${share.name}" has no "tenantColumn", so it does not know a tenant's rows.`;
  throw new LugeError('usage', message, 'Erase them from each table, with --key COLUMN=VALUE.');
}

/** An included table is not split, and may have the tenant's rows all the same. */
function requireNoneIncluded({ name, included = {} }: Share): void {
  const tables = Object.keys(included);
  if (tables.length === 0) return;
  throw new LugeError(
    'usage',
    `Share "${name}" does not know a tenant's rows in the tables that "include" has found: ${firstNames(tables)}.`,
    'List them first, with "luge init --update", and say there whose their rows are.',
  );
}

/** What was delivered of such a table is still there. */
function requireNoneSwitchedOff({ name, switchedOff = {} }: Share): void {
  const tables = Object.keys(switchedOff).filter((table) => !switchedOff[table]!.everyTenant);
  if (tables.length === 0) return;
  throw new LugeError(
    'usage',
    `Share "${name}" cannot erase a tenant's rows from the tables that are switched off: ${firstNames(tables)}.`,
    'Switch them on and sync first, or delete what was delivered of them and forget them.',
  );
}

/** Values as a person wrote them. Refuses one that its column cannot have: it would match no row, or another. */
export async function givenValues(
  engine: Engine,
  columns: readonly Column[],
  keys: readonly (readonly string[])[],
): Promise<ValueSet> {
  const given = `SELECT key FROM unnest(from_json(${literal(JSON.stringify(keys))}, '[["VARCHAR"]]')) AS keys(key)`;
  const values = columns.map(({ type }, index) =>
    canonicalText(`(${exactly(`key[${index + 1}]`, type)})`, type),
  );
  for (const [index, { name, type }] of columns.entries()) {
    const unfit = isNested(type)
      ? keys.length
      : await engine.count(`${given} WHERE ${values[index]} IS NULL`);
    if (unfit === 0) continue;
    throw new LugeError(
      'usage',
      `Column "${name}" is of type ${typeName(type)}, and ${formatCount(unfit, 'given value')} cannot be one of its own.`,
      'Write each as "luge read" shows it, and binary ones in hex.',
    );
  }
  return {
    columns: columns.map(({ name }) => name),
    values: `SELECT DISTINCT ${values.map((value, index) => `${value} AS ${valueName(index)}`).join(', ')} FROM (${given})`,
  };
}

/** A cast would round 30.6 to 31. */
function exactly(text: string, type: Column['type']): string {
  const value = fromText(text, type);
  if (type.kind !== 'integer' && type.kind !== 'decimal') return value;
  const digits = type.kind === 'decimal' ? type.scale : 0;
  return `CASE WHEN regexp_full_match(trim(${text}), '[+-]?\\d+(\\.\\d{0,${digits}}0*)?') THEN ${value} END`;
}
