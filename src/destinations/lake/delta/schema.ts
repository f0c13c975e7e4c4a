// A lake table's schema and protocol, as Delta spells them.
import type { ColumnType, Field } from '../../../core/column.ts';
import type { LakePosition } from '../lake-version.ts';
import { hasScalar } from '../schema.ts';

export function deltaMetadata({ table, schema }: LakePosition): {
  schemaString: string;
  [field: string]: unknown;
} {
  return {
    id: table,
    format: { provider: 'parquet', options: {} },
    schemaString: JSON.stringify(structOf(schema.fields)),
    partitionColumns: [],
    configuration: {},
  };
}

/** The oldest that there is, unless the table needs, or has ever needed, timestamps without a zone. */
export function deltaProtocol({ hasHadLocalTimes }: LakePosition): object {
  if (!hasHadLocalTimes) return { minReaderVersion: 1, minWriterVersion: 2 };
  return {
    minReaderVersion: 3,
    minWriterVersion: 7,
    readerFeatures: ['timestampNtz'],
    writerFeatures: ['timestampNtz'],
  };
}

export function hasLocalTimes({ schema }: Pick<LakePosition, 'schema'>): boolean {
  return schema.fields.some((field) => hasScalar(field, ({ kind }) => kind === 'timestamp'));
}

function structOf(fields: readonly Field[]): object {
  return {
    type: 'struct',
    fields: fields.map(({ name, type }) => ({ name, type: deltaType(type), nullable: true, metadata: {} })),
  };
}

function deltaType(type: ColumnType): string | object {
  switch (type.kind) {
    case 'integer':
      return type.bits === 64 ? 'long' : 'integer';
    case 'float':
      return type.bits === 64 ? 'double' : 'float';
    case 'decimal':
      return `decimal(${type.precision},${type.scale})`;
    case 'text':
      return 'string';
    case 'timestamp':
      return 'timestamp_ntz';
    case 'timestamptz':
      return 'timestamp';
    case 'list':
      return { type: 'array', elementType: deltaType(type.element), containsNull: true };
    case 'map':
      return {
        type: 'map',
        keyType: deltaType(type.key),
        valueType: deltaType(type.value),
        valueContainsNull: true,
      };
    case 'struct':
      return structOf(type.fields);
    default:
      return type.kind;
  }
}
