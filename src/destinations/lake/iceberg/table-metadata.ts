// The content of a version's metadata file.
import { totals } from '../../../log/next-manifest.ts';
import type { LakeCommit, LakeVersion, Operation } from '../lake-version.ts';
import { snapshotOf } from './manifests.ts';
import { icebergSchema, type IcebergSchema } from './schema.ts';

export const metadataFolder = 'metadata';

/** So that the file stays small. An earlier version is read by its own file, for as long as it is kept. */
const listedSnapshots = 100;

const operations: Record<Operation, string> = {
  replace: 'overwrite',
  merge: 'overwrite',
  append: 'append',
  join: 'replace',
  note: 'append',
};

interface Snapshot {
  readonly 'snapshot-id': number;
  readonly 'timestamp-ms': number;
  readonly 'schema-id': number;
}

/** What is read back of it. */
export interface TableMetadata {
  readonly 'table-uuid': string;
  readonly location: string;
  readonly schemas: readonly IcebergSchema[];
  readonly snapshots: readonly Snapshot[];
  /** `luge.files` is a digest of the latest snapshot's manifest and its list, and `luge.checksum` of all the rest. */
  readonly properties: Readonly<Record<string, string>>;
}

/** Readers cache these by name, so a table that is made anew must not use the same again. */
export function avroNames({ version, position }: LakeCommit): Record<'manifest' | 'list', string> {
  const ending = `${snapshotOf(version)}-${position.attempt}.avro`;
  return { manifest: `${metadataFolder}/manifest-${ending}`, list: `${metadataFolder}/snap-${ending}` };
}

export function tableMetadata(
  lake: LakeVersion,
  location: string,
  before: TableMetadata | undefined,
  filesHash: string,
): TableMetadata & Record<string, unknown> {
  const { position } = lake;
  const id = snapshotOf(lake.version);
  const isContinued = before?.['table-uuid'] === position.table && before.location === location;
  const earlier = (isContinued ? before.snapshots : [])
    .filter((each) => each['snapshot-id'] >= snapshotOf(position.keptFrom))
    .slice(1 - listedSnapshots);
  const snapshot = {
    'snapshot-id': id,
    'parent-snapshot-id': earlier.at(-1)?.['snapshot-id'],
    'sequence-number': id,
    'timestamp-ms': position.at,
    'manifest-list': `${location}/${avroNames(lake).list}`,
    'schema-id': position.schema.id,
    summary: summaryOf(lake),
  };
  const snapshots = [...earlier, snapshot];
  const earlierSchemas = (before?.schemas ?? []).filter(
    ({ 'schema-id': schema }) =>
      schema !== position.schema.id && earlier.some((each) => each['schema-id'] === schema),
  );
  return {
    'format-version': 2,
    'table-uuid': position.table,
    location,
    'last-sequence-number': id,
    'last-updated-ms': position.at,
    'last-column-id': position.schema.lastFieldId,
    'current-schema-id': position.schema.id,
    schemas: [...earlierSchemas, icebergSchema(position.schema)],
    'default-spec-id': 0,
    'partition-specs': [{ 'spec-id': 0, fields: [] }],
    'last-partition-id': 999,
    'default-sort-order-id': 0,
    'sort-orders': [{ 'order-id': 0, fields: [] }],
    properties: { 'luge.attempt': position.attempt, 'luge.files': filesHash },
    'current-snapshot-id': id,
    refs: { main: { 'snapshot-id': id, type: 'branch' } },
    snapshots,
    'snapshot-log': snapshots.map((each) => ({
      'snapshot-id': each['snapshot-id'],
      'timestamp-ms': each['timestamp-ms'],
    })),
    'metadata-log': [],
  };
}

function summaryOf({ position, files, added, removed }: LakeVersion): Record<string, string> {
  const counts = {
    'added-data-files': added.length,
    'added-records': totals(added).rows,
    'deleted-data-files': removed.length,
    'deleted-records': totals(removed).rows,
    'total-data-files': files.length,
    'total-records': totals(files).rows,
    'total-files-size': totals(files).bytes,
    'total-delete-files': 0,
    'total-position-deletes': 0,
    'total-equality-deletes': 0,
  };
  return {
    operation: operations[position.operation],
    ...Object.fromEntries(Object.entries(counts).map(([name, count]) => [name, String(count)])),
  };
}
