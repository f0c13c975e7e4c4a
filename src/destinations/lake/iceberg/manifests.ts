// A snapshot's manifest, and the list that names it. Each snapshot has one of its own, so it expires with them.
import type { ColumnType } from '../../../core/column.ts';
import { totals } from '../../../log/next-manifest.ts';
import { byPath } from '../../../stores/safe-path.ts';
import {
  versionThatAdded,
  type ColumnBounds,
  type LakeFile,
  type LakeVersion,
  type RemovedFile,
} from '../lake-version.ts';
import { avroFile, optional, record, required } from './avro.ts';
import { boundBytes, icebergSchema } from './schema.ts';

const statuses = { existing: 0, added: 1, deleted: 2 };

const byField = (key: number, type: string): object => ({
  type: 'array',
  logicalType: 'map',
  items: record(`k${key}_v${key + 1}`, [required(key, 'key', 'int'), required(key + 1, 'value', type)]),
});

const entrySchema = record('manifest_entry', [
  required(0, 'status', 'int'),
  optional(1, 'snapshot_id', 'long'),
  optional(3, 'sequence_number', 'long'),
  optional(4, 'file_sequence_number', 'long'),
  required(
    2,
    'data_file',
    record('r2', [
      required(134, 'content', 'int'),
      required(100, 'file_path', 'string'),
      required(101, 'file_format', 'string'),
      required(102, 'partition', record('r102', [])),
      required(103, 'record_count', 'long'),
      required(104, 'file_size_in_bytes', 'long'),
      optional(109, 'value_counts', byField(119, 'long')),
      optional(110, 'null_value_counts', byField(121, 'long')),
      optional(137, 'nan_value_counts', byField(138, 'long')),
      optional(125, 'lower_bounds', byField(126, 'bytes')),
      optional(128, 'upper_bounds', byField(129, 'bytes')),
    ]),
  ),
]);

const listSchema = record('manifest_file', [
  required(500, 'manifest_path', 'string'),
  required(501, 'manifest_length', 'long'),
  required(502, 'partition_spec_id', 'int'),
  required(517, 'content', 'int'),
  required(515, 'sequence_number', 'long'),
  required(516, 'min_sequence_number', 'long'),
  required(503, 'added_snapshot_id', 'long'),
  required(504, 'added_files_count', 'int'),
  required(505, 'existing_files_count', 'int'),
  required(506, 'deleted_files_count', 'int'),
  required(512, 'added_rows_count', 'long'),
  required(513, 'existing_rows_count', 'long'),
  required(514, 'deleted_rows_count', 'long'),
]);

/** The id and sequence number of a version's snapshot, and the number of its metadata file. Iceberg counts from 1. */
export function snapshotOf(version: number): number {
  return version + 1;
}

/** `location` is the table's. */
export function manifestFile(
  { version, position, files, removed }: LakeVersion,
  location: string,
): Promise<Buffer> {
  const entry = (file: RemovedFile & Partial<LakeFile>, isRemoved: boolean): object => {
    const added = versionThatAdded(file.path);
    const each = (valueOf: (bounds: ColumnBounds, type: ColumnType) => unknown): object[] =>
      position.schema.fields.flatMap(({ id, type }) => {
        const value = file.bounds?.[id] && valueOf(file.bounds[id], type);
        return value === undefined ? [] : { key: id, value };
      });
    const bounds = (side: 'min' | 'max'): object[] =>
      each((own, type) => (own[side] === undefined ? undefined : boundBytes(own[side], type, side)));
    return {
      status: isRemoved ? statuses.deleted : added === version ? statuses.added : statuses.existing,
      snapshot_id: snapshotOf(isRemoved ? version : added),
      sequence_number: snapshotOf(added),
      file_sequence_number: snapshotOf(added),
      data_file: {
        content: 0,
        file_path: `${location}/${file.path}`,
        file_format: 'PARQUET',
        partition: {},
        record_count: file.rows,
        file_size_in_bytes: file.bytes,
        value_counts: each(() => file.rows),
        null_value_counts: each(({ nulls }) => nulls),
        nan_value_counts: each(({ nans }) => nans),
        lower_bounds: bounds('min'),
        upper_bounds: bounds('max'),
      },
    };
  };
  const metadata = {
    schema: JSON.stringify(icebergSchema(position.schema)),
    'schema-id': String(position.schema.id),
    'partition-spec': '[]',
    'partition-spec-id': '0',
    'format-version': '2',
    content: 'data',
  };
  return avroFile(entrySchema, metadata, [
    // The bytes must be the same whether the version was just made or was read from the log, as two may publish it.
    ...files.toSorted(byPath).map((file) => entry(file, false)),
    ...removed.map(({ path, bytes, rows }) => entry({ path, bytes, rows }, true)),
  ]);
}

export function manifestList(
  { version, files, added, removed }: LakeVersion,
  manifest: { url: string; bytes: number },
): Promise<Buffer> {
  const snapshot = snapshotOf(version);
  const listed = {
    manifest_path: manifest.url,
    manifest_length: manifest.bytes,
    partition_spec_id: 0,
    content: 0,
    sequence_number: snapshot,
    min_sequence_number: files.reduce(
      (least, { path }) => Math.min(least, snapshotOf(versionThatAdded(path))),
      snapshot,
    ),
    added_snapshot_id: snapshot,
    added_files_count: added.length,
    existing_files_count: files.length - added.length,
    deleted_files_count: removed.length,
    added_rows_count: totals(added).rows,
    existing_rows_count: totals(files).rows - totals(added).rows,
    deleted_rows_count: totals(removed).rows,
  };
  const metadata = {
    'snapshot-id': String(snapshot),
    'sequence-number': String(snapshot),
    'format-version': '2',
  };
  return avroFile(listSchema, metadata, [listed]);
}
