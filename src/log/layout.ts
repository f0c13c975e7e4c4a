import type { FileFormat } from '../settings/format.ts';
import type { LatestDelivery } from './manifest.ts';

export const logFolder = '_luge';
export const deltaLogFolder = '_delta_log';
export const successFile = '_SUCCESS';

const extensions: Readonly<Record<FileFormat['type'], string>> = {
  parquet: 'parquet',
  csv: 'csv.gz',
  json: 'json.gz',
};

export function joinPath(...parts: string[]): string {
  return parts.filter(Boolean).join('/');
}

/** Zero-padded, so that name order is number order. */
export function entryName(entry: number): string {
  return String(entry).padStart(12, '0');
}

export function versionFolder(version: number): string {
  return `version=${version}`;
}

/** The number in a folder's name such as `version=3`, or in a path that starts with one. */
export function versionOf(path: string): number | undefined {
  const [, digits] = /^version=(\d+)(?:\/|$)/.exec(path) ?? [];
  return digits === undefined ? undefined : Number(digits);
}

export interface DeliveryLocation {
  readonly time: string;
  readonly folder: string;
  readonly firstPart: number;
}

/** Where a delivery made at `now` goes: later than the latest one, even if the clock says otherwise. */
export function nextDeliveryLocation(
  version: number,
  now: number,
  latest?: LatestDelivery,
): DeliveryLocation {
  const earliest = latest ? Date.parse(latest.time) + 1000 : 0;
  const time = new Date(Math.max(now, earliest)).toISOString().replace(/\.\d+/, '');
  const day = time.slice(0, 10);
  return {
    time,
    folder: joinPath(
      versionFolder(version),
      day.replaceAll('-', '/'),
      time.slice(11, 19).replaceAll(':', '_'),
    ),
    firstPart: latest?.time.startsWith(day) ? latest.nextPart : 0,
  };
}

export function partName({ time, firstPart }: DeliveryLocation, index: number, format: FileFormat): string {
  const day = time.slice(0, 10).replaceAll('-', '');
  return `${day}_part_${String(firstPart + index).padStart(6, '0')}.${extensions[format.type]}`;
}

/** Whether a path ends in a name that `partName` could give. */
export function isOwnPartName(path: string): boolean {
  return /\/\d{8}_part_\d{6}\.[a-z.]+$/.test(path);
}

/** The time of the delivery that a path from a table's folder lies in, as `DeliveryLocation` has it. */
export function deliveryTime(path: string): string | undefined {
  const [, day, clock] = /^version=\d+\/(\d{4}\/\d\d\/\d\d)\/(\d\d_\d\d_\d\d)\//.exec(path) ?? [];
  const time = `${day?.replaceAll('/', '-')}T${clock?.replaceAll('_', ':')}Z`;
  return Number.isNaN(Date.parse(time)) ? undefined : time;
}
