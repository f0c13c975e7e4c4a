import { createHash } from 'node:crypto';
import type { Schema } from 'avsc';

export interface AvroField {
  readonly name: string;
  readonly type: unknown;
  readonly 'field-id': number;
  readonly default?: null;
}

export function required(id: number, name: string, type: unknown): AvroField {
  return { name, type, 'field-id': id };
}

export function optional(id: number, name: string, type: unknown): AvroField {
  return { name, type: ['null', type], default: null, 'field-id': id };
}

export function record(name: string, fields: readonly AvroField[]): object {
  return { type: 'record', name, fields };
}

/** An Avro file of one block. The library's own would leave the field ids out of its header, and readers need them. */
export async function avroFile(
  schema: object,
  metadata: Record<string, string>,
  records: readonly object[],
): Promise<Buffer> {
  const { Type } = (await import('avsc')).default;
  const [type, long] = [Type.forSchema(schema as Schema), Type.forSchema('long')];
  const header = Type.forSchema({ type: 'map', values: 'string' }).toBuffer({
    ...metadata,
    'avro.schema': JSON.stringify(schema),
    'avro.codec': 'null',
  });
  const rows = Buffer.concat(records.map((row) => type.toBuffer(row)));
  // It need only be unlike the content. Two workers that publish one version then write the same bytes.
  const marker = createHash('sha256').update(rows).digest().subarray(0, 16);
  const block =
    records.length > 0 ? [long.toBuffer(records.length), long.toBuffer(rows.length), rows, marker] : [];
  return Buffer.concat([Buffer.from('Obj\x01'), header, marker, ...block]);
}
