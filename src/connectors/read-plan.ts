import type { Identity } from '../core/audit.ts';
import type { Column, ColumnIds } from '../core/column.ts';
import type { SharedTable } from '../settings/shared-table.ts';

export interface TableName {
  /** Such as schema and name, exactly as the source spells them. */
  readonly path: readonly string[];
  /** Each way to write it in `from`, shortest first: `orders`, `public.orders`. */
  readonly names: readonly string[];
}

export interface SourceTable extends TableName {
  readonly kind: 'table' | 'view';
  readonly columns: readonly Column[];
  readonly columnIds?: ColumnIds;
  /** The columns that the user may not read. They are not among `columns`. */
  readonly ungranted?: readonly PlacedColumn[];
  /** Set in a plan whose settings have `columns` or `exclude`. No statement may name these, or read them by `*`. */
  readonly leftOut?: readonly PlacedColumn[];
  /** Empty where there is none. A suggestion only: see `Extraction.keyIsUnique`. */
  readonly primaryKey: readonly string[];
  /** An estimate, where one is free. */
  readonly bytes?: number;
  /** Why it cannot be read, such as a view over a table that is gone. */
  readonly problem?: string;
  /** Equal for two addresses that differ only in the way to one server, as through a pooler on another port. */
  readonly server?: string;
  /** A change in it has a cursor table audited at once. */
  readonly identity?: Identity;
  /** Present where reads are billed. The table is then audited only if its identity or its free count calls for it. */
  readonly metered?: { readonly count?: RowCount };
  /** The text columns whose values the source may hold equal although they differ, as in letter case. */
  readonly looseText?: readonly string[];
}

export interface PlacedColumn {
  readonly name: string;
  /** As in `columnIds`. */
  readonly number?: number;
  /** Among the columns that the user may read, from 0. */
  readonly place?: number;
}

export interface RowCount {
  readonly rows: number;
  /** False where there may be more, as in a streaming buffer. */
  readonly isWhole: boolean;
}

/** A table's settings, matched against the source's catalog. */
export interface ReadPlan {
  readonly settings: SharedTable;
  readonly table: SourceTable;
  readonly key: readonly Column[];
  readonly cursor: readonly Column[];
  readonly deleteFlag?: Column;
}
