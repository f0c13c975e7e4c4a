// The protocol's two ways to describe a table and its files. Each line is built field by field, so that nothing of
// Luge's own position or tags goes out.
import { deltaMetadata, deltaProtocol, hasLocalTimes } from '../../destinations/lake/delta/schema.ts';
import type { LakePosition } from '../../destinations/lake/lake-version.ts';
import type { ServedFile } from '../../sharing/file-lists.ts';
import type { SignedUrl } from '../../stores/store.ts';
import { digest } from '../../system/digest.ts';
import { Refusal } from './refusal.ts';

/** Given where the request named a version or a time. */
interface Stamp {
  readonly version?: number;
  readonly timestamp?: number;
}

export interface ResponseFormat {
  readonly name: 'parquet' | 'delta';
  /** The first two lines. `more` is added to the metadata. */
  table(more: object): object[];
  file(file: ServedFile, signed: SignedUrl, stamp: Stamp): object;
}

/** `capabilities` is the header `delta-sharing-capabilities`. Every client reads `parquet`, so that is preferred. */
export function responseFormat(capabilities: string, position: LakePosition): ResponseFormat {
  const listed = (key: string): string[] | undefined =>
    new RegExp(`(?:^|;)${key}=([^;]*)`).exec(capabilities.toLowerCase().replaceAll(' ', ''))?.[1]!.split(',');
  const formats = listed('responseformat') ?? ['parquet'];
  const gainsByDelta = hasLocalTimes(position) && listed('readerfeatures')?.includes('timestampntz');
  if (formats.includes('delta') && (gainsByDelta || !formats.includes('parquet')))
    return deltaFormat(position);
  if (formats.includes('parquet')) return parquetFormat(position);
  throw new Refusal('INVALID_PARAMETER_VALUE', 'responseformat: must be parquet or delta.');
}

/**
 * This format has one type of timestamp, and its clients refuse `timestamp_ntz`. A reader that takes such a column for
 * an instant would read its bounds in its own zone, and skip files that it needs, so those are left out.
 */
function parquetFormat(position: LakePosition): ResponseFormat {
  const metadata = deltaMetadata(position);
  const schemaString = JSON.stringify(JSON.parse(metadata.schemaString), (key, value: unknown) =>
    key !== 'name' && value === 'timestamp_ntz' ? 'timestamp' : value,
  );
  const hidesBounds = hasLocalTimes(position);
  return {
    name: 'parquet',
    table: (more) => [
      { protocol: { minReaderVersion: 1 } },
      { metaData: { ...metadata, format: { provider: 'parquet' }, schemaString, ...more } },
    ],
    file: ({ path, bytes, rows, stats }, { url, expiresAt }, stamp) => ({
      file: {
        url,
        id: digest(path),
        partitionValues: {},
        size: bytes,
        stats: hidesBounds ? JSON.stringify({ numRecords: rows }) : stats,
        expirationTimestamp: expiresAt,
        ...stamp,
      },
    }),
  };
}

function deltaFormat(position: LakePosition): ResponseFormat {
  return {
    name: 'delta',
    table: (more) => [
      { protocol: { deltaProtocol: deltaProtocol(position) } },
      { metaData: { deltaMetadata: deltaMetadata(position), ...more } },
    ],
    file: ({ path, bytes: size, stats }, { url, expiresAt }, stamp) => ({
      file: {
        id: digest(path),
        expirationTimestamp: expiresAt,
        ...stamp,
        deltaSingleAction: {
          add: {
            path: url,
            partitionValues: {},
            size,
            modificationTime: position.at,
            dataChange: true,
            stats,
          },
        },
      },
    }),
  };
}
