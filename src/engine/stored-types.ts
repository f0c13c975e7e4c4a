// The types that a version's Parquet files hold. A manifest's columns keep the real ones.
import type { Column, ColumnType, Field, ScalarType } from '../core/column.ts';
import type { FileFormat } from '../settings/format.ts';

/** Spark refuses a file that has any of these, Athena's tables cannot declare them, and others misread them. */
export function isUnportable(type: ColumnType): boolean {
  return type.kind === 'uuid' || type.kind === 'time' || (type.kind === 'timestamp' && type.unit === 'ns');
}

/** The columns as Parquet that everyone can read holds them. */
export function portableColumns(columns: readonly Field[]): Field[] {
  return columns.map(({ name, type }) => ({
    name,
    type: mapScalars(type, (scalar) => (isUnportable(scalar) ? { kind: 'text' } : scalar)),
  }));
}

/** The columns as Parquet files of this format hold them. */
export function storedColumns(
  columns: readonly Column[],
  { types }: Pick<FileFormat, 'types'>,
): readonly Field[] {
  if (types === undefined) return columns;
  const stored = columns.map(inWarehouseUnit);
  return types === 'portable' ? portableColumns(stored) : stored;
}

/** A warehouse writes a timestamp of up to three digits in milliseconds, and the worker's files must match. */
function inWarehouseUnit({ name, type, sourceType }: Column): Field {
  const isCoarse = type.kind === 'timestamp' && /(^| AS )TIMESTAMP_NTZ\([0-3]\)$/.test(sourceType);
  return { name, type: isCoarse ? { kind: 'timestamp', unit: 'ms' } : type };
}

/** The type with each of its scalars converted, at any depth. */
export function mapScalars(type: ColumnType, convert: (type: ScalarType) => ColumnType): ColumnType {
  const map = (inner: ColumnType): ColumnType => mapScalars(inner, convert);
  switch (type.kind) {
    case 'list':
      return { kind: 'list', element: map(type.element) };
    case 'struct':
      return { kind: 'struct', fields: type.fields.map(({ name, type }) => ({ name, type: map(type) })) };
    case 'map':
      return { kind: 'map', key: map(type.key), value: map(type.value) };
    default:
      return convert(type);
  }
}
