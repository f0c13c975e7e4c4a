import { firstNames } from '../../core/names.ts';
import type { TableSettings } from '../../settings/table.ts';
import type { Effect } from '../schemas/edit.ts';

/** What an edit does to one table. */
export interface TableChange {
  readonly name: string;
  /** Also of a table that was switched off. */
  readonly before?: TableSettings;
  readonly wasShared: boolean;
  /** Absent unless it will be shared. */
  readonly after?: TableSettings;
  /** Whether it will be switched off, and keep its settings. */
  readonly isOff: boolean;
  /** Someone else delivers its folder. */
  readonly isReceived: boolean;
  /** The columns that are read, and look like secrets. */
  readonly secrets: readonly string[];
  readonly backfills: boolean;
  /** Whom each row goes to, in a share with tenants. */
  readonly tie: { readonly before?: string; readonly after?: string };
  /** The destinations that get the table and pass their check, each with its filter. */
  readonly recipients: readonly string[];
  /** The same for those that fail it. */
  readonly failing: readonly string[];
  /** Those of either that are databases. */
  readonly targets: readonly string[];
  /** The folders and destinations that have `adopt` set, and so take over what they find under its name. */
  readonly adopters: readonly string[];
  /** The destinations that lose their own settings for it. */
  readonly listedBy: readonly string[];
}

export type Rule = (change: TableChange) => Omit<Effect, 'tables'> | false | undefined;

/** How many destinations a message names. */
export const mostListed = 10;

export function listed(destinations: readonly string[]): string {
  return firstNames(destinations, mostListed);
}
