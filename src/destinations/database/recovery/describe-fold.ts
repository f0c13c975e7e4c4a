import { formatCount } from '../../../core/quantities.ts';
import type { FoldResult } from './fold.ts';

export function foldSummary({ recoveries, deliveries, rows }: FoldResult, dryRun: boolean): string {
  if (recoveries.length === 0) return 'nothing to fold';
  const amount = `${formatCount(rows, 'row')} of ${deliveries === 1 ? 'one delivery' : `${deliveries} deliveries`}`;
  return `${dryRun ? 'would fold' : 'folded'} ${amount} from ${recoveries.join(', ')}`;
}

export function foldDetails({ changes, superseded }: FoldResult): readonly string[] {
  if (superseded === 0) return changes;
  const left = `leave ${formatCount(superseded, 'row')} in place: newer deliveries came since, and type1 keeps no history. Drop the recovery table when you no longer need it.`;
  return [...changes, left];
}
