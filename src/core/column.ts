export type ColumnType = PartType & {
  /** In loads only: the source's own type, such as `interval`, where the target has it too. */
  readonly builtIn?: string;
};

/** The types that Parquet parts hold. A source's value that none of them holds exactly goes as text. */
type PartType =
  | { readonly kind: 'boolean' }
  | { readonly kind: 'integer'; readonly bits: 8 | 16 | 32 | 64 }
  | { readonly kind: 'float'; readonly bits: 32 | 64 }
  /** Up to 38 digits. */
  | { readonly kind: 'decimal'; readonly precision: number; readonly scale: number }
  /** A number of any size, held as its exact text. */
  | { readonly kind: 'numeric' }
  | { readonly kind: 'text' }
  | { readonly kind: 'binary' }
  | { readonly kind: 'uuid' }
  /** A JSON document, held as its exact text. */
  | { readonly kind: 'json' }
  /** Infinite dates and timestamps are plus and minus the largest integer of their width. */
  | { readonly kind: 'date' }
  /** Only files hold `ms`: see `storedColumns`. */
  | { readonly kind: 'timestamp'; readonly unit: 'ms' | 'us' | 'ns' }
  /** An instant, in microseconds. */
  | { readonly kind: 'timestamptz' }
  /** A time of day, in microseconds. */
  | { readonly kind: 'time' }
  | { readonly kind: 'list'; readonly element: ColumnType }
  | { readonly kind: 'struct'; readonly fields: readonly Field[] }
  | { readonly kind: 'map'; readonly key: ColumnType; readonly value: ColumnType };

export interface Field {
  readonly name: string;
  readonly type: ColumnType;
}

export interface Column extends Field {
  /** The type as the source spells it. */
  readonly sourceType: string;
  /** The type of its values, where `sourceType` does not name it: that under a domain, or of a cast. */
  readonly baseType?: string;
  /** Set once a value has not fitted the type that `sourceType` usually gets. */
  readonly fallback?: Fallback;
}

/** Escaped text has its backslashes doubled, and bytes that are not UTF-8 as a backslash and three octal digits. */
export type Fallback = 'text' | 'escaped text';

/** Where a source numbers columns, so that one keeps its number under a new name, and no other ever gets it. */
export interface ColumnIds {
  /** The numbers of two tables say nothing about each other. */
  readonly table: string;
  /** One for each column, in their order. */
  readonly numbers: readonly number[];
}

/** The last column of every file of a keyed method: true where the row's key was deleted. */
export const deleteMark: Column = {
  name: '_META_IS_DELETED',
  type: { kind: 'boolean' },
  sourceType: 'boolean',
};

/** Beside a row's key: what stands for its values. Its type is up to whoever hashes. */
export const hashColumn = '_luge_hash';

export function isTime(type: ColumnType): boolean {
  return type.kind === 'date' || type.kind === 'timestamp' || type.kind === 'timestamptz';
}

export function isNumber(type: ColumnType): boolean {
  return (
    type.kind === 'integer' || type.kind === 'float' || type.kind === 'decimal' || type.kind === 'numeric'
  );
}

/** Whether a column of this type can be a cursor. */
export function canRise(type: ColumnType): boolean {
  return isTime(type) || isNumber(type) || type.kind === 'text' || type.kind === 'uuid';
}

export function isNested(type: ColumnType): boolean {
  return type.kind === 'list' || type.kind === 'struct' || type.kind === 'map';
}

/** The type's name, for people. Equal names mean equal types. */
export function typeName(type: ColumnType): string {
  if (type.builtIn) return `${type.builtIn} (as ${typeName(plainType(type))})`;
  switch (type.kind) {
    case 'integer':
      return `int${type.bits}`;
    case 'float':
      return `float${type.bits}`;
    case 'decimal':
      return `decimal(${type.precision},${type.scale})`;
    case 'timestamp':
      return type.unit === 'ns' ? 'timestamp_ns' : 'timestamp';
    case 'list':
      return `list<${typeName(type.element)}>`;
    case 'struct':
      return `struct<${type.fields.map((field) => `${JSON.stringify(field.name)}: ${typeName(field.type)}`).join(', ')}>`;
    case 'map':
      return `map<${typeName(type.key)}, ${typeName(type.value)}>`;
    default:
      return type.kind;
  }
}

/** The type that carries the values of a built-in one. Any other as it is. */
export function plainType(type: ColumnType): ColumnType {
  const { builtIn, ...plain } = type;
  return builtIn === undefined ? type : plain;
}

export function sameType(a: ColumnType, b: ColumnType): boolean {
  return typeName(a) === typeName(b);
}

export type ScalarType = Exclude<ColumnType, { kind: 'list' | 'struct' | 'map' }>;
