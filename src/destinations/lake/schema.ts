// The types that both formats hold, and the id that Iceberg knows each field by.
import {
  isTime,
  sameType,
  type Column,
  type ColumnType,
  type Field,
  type ScalarType,
} from '../../core/column.ts';
import { literal } from '../../engine/sql.ts';
import { isUnportable, mapScalars } from '../../engine/stored-types.ts';

/** A column, a struct's field, a list's `element`, or a map's `key` or `value`. */
export interface LakeField extends Field {
  readonly id: number;
  readonly children?: readonly LakeField[];
}

export interface LakeSchema {
  /** Rises with each change. */
  readonly id: number;
  /** The highest id that a field has ever had. */
  readonly lastFieldId: number;
  readonly fields: readonly LakeField[];
  /** The columns whose dates and times go as text, as one was outside the years 1 to 9999. */
  readonly asText: readonly string[];
}

/** A field keeps its id while Iceberg can read its old files under its type. Otherwise it is a new one of the same name. */
export function lakeSchema(
  columns: readonly Column[],
  asText: readonly string[],
  before?: LakeSchema,
): LakeSchema {
  let lastFieldId = before?.lastFieldId ?? 0;
  function numbered(fields: readonly Field[], earlier: readonly LakeField[] = []): LakeField[] {
    const known = new Map(earlier.map((field) => [field.name, field]));
    return fields.map(({ name, type }) => {
      const old = known.get(name);
      const kept = old && canBecome(old.type, type) ? old : undefined;
      const id = kept?.id ?? ++lastFieldId;
      const inner = childrenOf(type);
      return { id, name, type, ...(inner && { children: numbered(inner, kept?.children) }) };
    });
  }
  const stored = columns.map(({ name, type }) => ({
    name,
    type: mapScalars(type, (scalar) => lakeType(scalar, asText.includes(name))),
  }));
  const fields = numbered(stored, before?.fields);
  const id = before ? before.id + Number(JSON.stringify(fields) !== JSON.stringify(before.fields)) : 0;
  return { id, lastFieldId, fields, asText };
}

/** For COPY's option of that name. */
export function fieldIds(fields: readonly LakeField[], ...own: string[]): string {
  const entries = fields.map(
    ({ id, name, children }) =>
      `${literal(name)}: ${children ? fieldIds(children, `__duckdb_field_id: ${id}`) : id}`,
  );
  return `{${[...own, ...entries].join(', ')}}`;
}

export function hasScalar({ type, children }: LakeField, matches: (type: ColumnType) => boolean): boolean {
  return children ? children.some((child) => hasScalar(child, matches)) : matches(type);
}

function lakeType(type: ScalarType, hasOddTimes: boolean): ColumnType {
  const isText = type.kind === 'text' || type.kind === 'json' || type.kind === 'numeric';
  if (isText || isUnportable(type) || (hasOddTimes && isTime(type))) return { kind: 'text' };
  if (type.kind === 'timestamp') return { kind: 'timestamp', unit: 'us' };
  // Iceberg has no narrower integer.
  return type.kind === 'integer' && type.bits < 32 ? { kind: 'integer', bits: 32 } : type;
}

function childrenOf(type: ColumnType): readonly Field[] | undefined {
  if (type.kind === 'list') return [{ name: 'element', type: type.element }];
  if (type.kind === 'struct') return type.fields;
  if (type.kind !== 'map') return undefined;
  return [
    { name: 'key', type: type.key },
    { name: 'value', type: type.value },
  ];
}

/** Iceberg's promotions in version 2. A list's element and a map's parts cannot be dropped and added by themselves. */
function canBecome(old: ColumnType, now: ColumnType): boolean {
  if (old.kind === 'struct') return now.kind === 'struct';
  if (old.kind === 'list' && now.kind === 'list') return canBecome(old.element, now.element);
  if (old.kind === 'map' && now.kind === 'map')
    return sameType(old.key, now.key) && canBecome(old.value, now.value);
  if (old.kind === 'decimal' && now.kind === 'decimal')
    return old.scale === now.scale && old.precision <= now.precision;
  if ('bits' in old && 'bits' in now) return old.kind === now.kind && old.bits <= now.bits;
  return sameType(old, now);
}
