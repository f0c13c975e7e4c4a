import { missingParts } from '../destinations/filter/known-columns.ts';
import { findCommit, logFile } from '../destinations/lake/delta/commits.ts';
import { versionAt } from '../destinations/lake/delta/versions.ts';
import { readLakeHead } from '../destinations/lake/lake-head.ts';
import { isWrittenFor, lakeRoot } from '../destinations/lake/lake-table.ts';
import type { LakeCommit } from '../destinations/lake/lake-version.ts';
import { lakeDamage } from '../destinations/lake/refusals.ts';
import type { StorePath } from '../log/store-path.ts';
import { newColumnRule } from '../settings/filter.ts';
import type { OfferedTable } from './offer.ts';
import type { Recipient } from './recipient.ts';

/** Its message is for the recipient. */
export class NoSuchVersion extends Error {}

/** A lake table, and which of its versions a recipient may read. */
export class ServedTable {
  private constructor(
    readonly root: StorePath,
    readonly latest: LakeCommit,
    /** Whether a column needs `allow`, which is no part of a commit's `settings`. */
    private readonly holdsColumns: boolean,
  ) {}

  /** Undefined until it is first written, and where Luge wrote its folder for another destination. */
  static async open(
    { connections, destination }: Recipient,
    table: OfferedTable,
  ): Promise<ServedTable | undefined> {
    const root = await lakeRoot(connections, table, destination);
    const head = await readLakeHead(root);
    if (!head.last || !isWrittenFor(head.last.position, table, destination)) return undefined;
    // What is left of the log would pass old rows off as the latest.
    if (head.fault) throw lakeDamage(head.fault);
    return new ServedTable(root, head.last, newColumnRule(destination, table.name) !== undefined);
  }

  async atVersion(version: number): Promise<LakeCommit> {
    const { position, version: last } = this.latest;
    if (version === last) return this.latest;
    if (version > last) throw this.noVersion(`There is no version ${version} yet.`);
    if (version < position.keptFrom) throw this.noVersion(`Version ${version} has expired.`);
    const commit = await findCommit(this.root, version);
    if (!commit) throw lakeDamage(`${logFile(this.root, version, 'json').url} is missing.`);
    // Under another filter, mask or destination, it may hold what this recipient must not see.
    const hasMore = this.holdsColumns && missingParts(commit.position.columns, position.columns).length > 0;
    if (hasMore || commit.position.settings !== position.settings)
      throw this.noVersion(`Version ${version} is no longer shared.`);
    return commit;
  }

  /** The version that was the latest then. */
  async atTime(time: number): Promise<LakeCommit> {
    const when = new Date(time).toISOString();
    if (time > Date.now()) throw this.noVersion(`${when} is in the future.`);
    const version = await this.lastUntil(time);
    if (version === undefined) throw this.noVersion(`No version from ${when} or earlier is kept.`);
    return this.atVersion(version);
  }

  /** The first version that was made then or later. */
  async firstSince(time: number): Promise<LakeCommit> {
    const before = await this.lastUntil(time - 1);
    if (before === this.latest.version)
      throw this.noVersion(`No version has been made since ${new Date(time).toISOString()}.`);
    return this.atVersion(before === undefined ? this.latest.position.keptFrom : before + 1);
  }

  private lastUntil(time: number): Promise<number | undefined> {
    return versionAt(this.root, time, this.latest.position.keptFrom, this.latest.version);
  }

  private noVersion(message: string): NoSuchVersion {
    return new NoSuchVersion(`${message} The latest version is ${this.latest.version}.`);
  }
}
