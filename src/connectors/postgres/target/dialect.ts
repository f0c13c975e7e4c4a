import { isNested, type ColumnType } from '../../../model/column.ts';
import type { UnfitValues } from '../../../model/load/dialect.ts';
import type { TargetType } from '../../../model/target-table.ts';
import { shortened, standardDialect } from '../../standard-dialect.ts';
import { textWithNul } from '../../unfit-values.ts';
import { keepingGrants } from './grants.ts';

const maxNameBytes = 63;
const maxLength = 10_485_760;

/** Every table has columns of these names already, quoted or not. */
export function besideSystemColumns(name: string): string {
  return /^([xc](min|max)|ctid|tableoid)$/.test(name) ? `${name}_` : name;
}

/** Postgres's arrays are rectangular and of one scalar type, so any other nesting is held as JSON. */
export function isArray(type: ColumnType): type is ColumnType & { kind: 'list' } {
  return type.kind === 'list' && !isNested(type.element);
}

/** As `format_type` spells it. */
export function postgresType(type: TargetType): string {
  switch (type.kind) {
    case 'integer':
      return { 8: 'smallint', 16: 'smallint', 32: 'integer', 64: 'bigint' }[type.bits];
    case 'float':
      return type.bits === 32 ? 'real' : 'double precision';
    case 'decimal':
      return `numeric(${type.precision},${type.scale})`;
    case 'varchar':
    case 'char':
      if (type.length < 1 || type.length > maxLength) return 'text';
      return `${type.kind === 'char' ? 'character' : 'character varying'}(${type.length})`;
    case 'binary':
      return 'bytea';
    case 'timestamp':
      // Postgres would round nanoseconds.
      return type.unit === 'ns' ? 'text' : 'timestamp without time zone';
    case 'timestamptz':
      return 'timestamp with time zone';
    case 'time':
      return 'time without time zone';
    case 'list':
    case 'struct':
    case 'map':
      return isArray(type) ? `${postgresType(type.element)}[]` : 'json';
    default:
      return type.kind;
  }
}

function unfitValues(sql: string, type: ColumnType): UnfitValues[] {
  if (type.kind === 'text') return [textWithNul(sql)];
  if (!isArray(type)) return [];
  return unfitValues('item', type.element).map(({ where, what }) => ({
    where: `list_bool_or(list_transform(${sql}, lambda item: ${where}))`,
    what,
  }));
}

export const postgresDialect = standardDialect({
  storedName: (name) => shortened(besideSystemColumns(name), maxNameBytes),
  typeName: postgresType,
  unfitValues,
  digest(values) {
    const fields = values.map(({ sql, type }) => (type.kind === 'numeric' ? `trim_scale(${sql})` : sql));
    return `sha256(textsend(ROW(${fields.join(', ')})::text))`;
  },
  ordered: ({ sql, type }) => (postgresType(type) === 'text' ? `(${sql} COLLATE "C")` : sql),
  viewsPinTypes: true,
  keepingGrants,
  prefersMerge: true,
});
