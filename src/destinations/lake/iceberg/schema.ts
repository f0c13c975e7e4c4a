// A lake table's types and bounds, as Iceberg spells them.
import type { ColumnType } from '../../../core/column.ts';
import { floatOf, microsecondsOf } from '../bounds.ts';
import type { LakeField, LakeSchema } from '../schema.ts';

export interface IcebergSchema {
  readonly 'schema-id': number;
}

export function icebergSchema({ id, fields }: LakeSchema): IcebergSchema {
  return { ...structOf(fields), 'schema-id': id };
}

/** A bound in Iceberg's binary form. */
export function boundBytes(text: string, type: ColumnType, side: 'min' | 'max'): Buffer {
  switch (type.kind) {
    case 'boolean':
      return Buffer.of(Number(text === '1' || text === 'true'));
    case 'integer':
      return littleEndian(BigInt(text), type.bits);
    case 'date':
      return littleEndian(microsecondsOf(text) / 86_400_000_000n, 32);
    case 'timestamp':
    case 'timestamptz':
      return littleEndian(microsecondsOf(text), 64);
    case 'float': {
      const bytes = Buffer.alloc(type.bits / 8);
      bytes[type.bits === 32 ? 'writeFloatLE' : 'writeDoubleLE'](floatOf(text, type.bits, side));
      return bytes;
    }
    case 'decimal': {
      const [whole, fraction = ''] = text.split('.');
      return fewestBytes(BigInt(`${whole}${fraction.padEnd(type.scale, '0')}`));
    }
    default:
      return Buffer.from(text);
  }
}

function structOf(fields: readonly LakeField[]): object {
  return {
    type: 'struct',
    fields: fields.map((field) => ({ id: field.id, name: field.name, required: false, type: typeOf(field) })),
  };
}

function typeOf({ type, children = [] }: LakeField): string | object {
  const [first, second] = children as [LakeField, LakeField];
  switch (type.kind) {
    case 'integer':
      return type.bits === 64 ? 'long' : 'int';
    case 'float':
      return type.bits === 64 ? 'double' : 'float';
    case 'decimal':
      return `decimal(${type.precision}, ${type.scale})`;
    case 'text':
      return 'string';
    case 'list':
      return { type: 'list', 'element-id': first.id, element: typeOf(first), 'element-required': false };
    case 'map':
      return {
        type: 'map',
        'key-id': first.id,
        key: typeOf(first),
        'value-id': second.id,
        value: typeOf(second),
        'value-required': false,
      };
    case 'struct':
      return structOf(children);
    default:
      return type.kind;
  }
}

function littleEndian(value: bigint, bits: number): Buffer {
  return bigEndian(value, bits).reverse();
}

function fewestBytes(value: bigint): Buffer {
  let bits = 8;
  while (BigInt.asIntN(bits, value) !== value) bits += 8;
  return bigEndian(value, bits);
}

function bigEndian(value: bigint, bits: number): Buffer {
  return Buffer.from(
    BigInt.asUintN(bits, value)
      .toString(16)
      .padStart(bits / 4, '0'),
    'hex',
  );
}
