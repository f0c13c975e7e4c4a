// How large a share's settings may be.
import { limits } from '../core/limits.ts';
import { jsonBytes } from '../core/payload.ts';
import { formatSize } from '../core/quantities.ts';
import type { SettingProblem } from './problem.ts';
import type { ShareSettings } from './share-fields.ts';

/** Stands for the digest that a workflow gets in place of the destinations. */
const anyDigest = '0'.repeat(32);

/** Whether its workflow can hold its destinations. The settings may be unchecked, and lack their defaults. */
export function fitsWorkflow(share: Partial<ShareSettings>): boolean {
  return (
    Object.keys(share.destinations ?? {}).length <= limits.destinationsInWorkflow &&
    jsonBytes(share) <= limits.shareBytes
  );
}

/** With `mayStore`, destinations that the workflow cannot hold go to the share's store. */
export function sizeProblems(share: ShareSettings, mayStore: boolean): SettingProblem[] {
  const mostDestinations = mayStore ? limits.destinationsPerShare : limits.destinationsInWorkflow;
  const excess = [
    ...tooMany('tables', Object.keys(share.tables).length, limits.tablesPerShare),
    ...tooMany('destinations', Object.keys(share.destinations).length, mostDestinations),
  ];
  if (excess.length > 0 || fitsWorkflow(share)) return excess;
  if (mayStore && fitsWorkflow(Object.assign({ storedDestinations: anyDigest }, share, { destinations: {} })))
    return [];
  const message = `has more than ${formatSize(limits.shareBytes)} of settings, with their defaults; split the share`;
  return [{ path: [], message }];
}

function tooMany(setting: string, count: number, limit: number): SettingProblem[] {
  return count > limit
    ? [{ path: [setting], message: `has ${count} entries, and the limit is ${limit}; split the share` }]
    : [];
}
