import type { ColumnType } from '../core/column.ts';

/** A value of one of a database's types. */
export interface Sample {
  /** As the database spells it. */
  readonly type: string;
  /** How it must arrive, spelled as in a delivered CSV file. */
  readonly text: string;
  /** The SQL that writes it, where a cast of `text` would not. */
  readonly sql?: string;
  /** How NULL must arrive, where the database stores something else for it. */
  readonly nullText?: string;
  /** Set where the database cannot track the changes of such a column. */
  readonly isUntracked?: true;
  /** Set where such a column keeps the database from hashing a table's rows itself. */
  readonly isHashedByWorker?: true;
}

/** Samples that send a table down another route than those before them. */
export interface SampleGroup {
  /** What to call a table of these and all the earlier ones. */
  readonly title: string;
  readonly samples: readonly Sample[];
}

export interface SourceSamples {
  /** A type for a cursor, to which `2024-03-01 10:00:00` can be cast, and which every route takes. */
  readonly cursorType: string;
  /** The last completes the list of types. */
  readonly groups: readonly SampleGroup[];
  /** The statement that `change-tracking` needs. Without one it is not tried, as where it would take a slot. */
  readonly startTracking?: (table: string) => string;
}

/** What `luge check --deep` must know of one type of database. */
export interface Samples {
  readonly source?: SourceSamples;
  /** Its SQL for the loaded samples that a cast of their text would not give. See `trials/loaded-samples.ts`. */
  readonly loaded: Partial<Record<ColumnType['kind'], string>>;
}

/** Text with all that quoting, escaping and encoding get wrong. */
export const awkwardText = 'a,"b"\\;|\t\r\n \'é😀 ';
