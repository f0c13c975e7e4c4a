import { rowHashColumn, type TableDefinition } from '../../../connectors/target-table.ts';
import { deleteMark, typeName } from '../../../core/column.ts';
import type { Recovery } from '../../../core/outcomes.ts';
import { digest } from '../../../system/digest.ts';
import { entityRecoveries } from '../iglu/shredded-tables.ts';
import type { BatchShape, RecoveryTable } from '../load-state.ts';
import type { LoadedTable } from '../loaded-table.ts';

export const deliveredAt = { name: '_delivered_at', type: { kind: 'timestamptz' } } as const;
export const isSnapshot = { name: '_is_snapshot', type: { kind: 'boolean' } } as const;

/** What tells the deliveries in a recovery table apart, so that a fold can replay them. */
export const recoveryColumns = [deliveredAt, isSnapshot];

/** The name has a hash of all that a fold needs to replay a delivery, so only deliveries alike in that share a table. */
export function recoveryName(table: string, shape: BatchShape): string {
  const { schemaNumber, method, key, cursor, columns } = shape;
  const hash = digest([method, key, cursor, columns.map(({ name, type }) => [name, typeName(type)])]);
  return `${table}_${schemaNumber}_recovered_${hash.slice(0, 8)}`;
}

export function recoveryDefinition({ name, shape }: Pick<RecoveryTable, 'name' | 'shape'>): TableDefinition {
  return { name, columns: [...shape.columns, rowHashColumn, deleteMark, ...recoveryColumns] };
}

/** The recovery tables as status shows them. Their names are the target's own. */
export function recoveriesOf(loaded: LoadedTable): Recovery[] {
  const { session } = loaded;
  const { state } = loaded.position;
  const own = state.recoveries.map(({ name, rows, reasons }) => ({
    table: session.dialect.storedName(name),
    rows,
    reasons,
    mainIsBehind: state.diverted === true,
  }));
  return [...entityRecoveries(loaded), ...own];
}
