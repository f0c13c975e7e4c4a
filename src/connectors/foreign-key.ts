/** As it is declared. A warehouse does not enforce it. */
export interface ForeignKey {
  /** Both as in a table's `path`. */
  readonly table: readonly string[];
  readonly parent: readonly string[];
  readonly columns: readonly string[];
  /** The parent's columns, in the order of `columns`. */
  readonly referenced: readonly string[];
  /** Whether all of `columns` are NOT NULL. */
  readonly isRequired: boolean;
}
