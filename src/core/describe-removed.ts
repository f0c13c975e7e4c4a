import type { Purged } from './outcomes.ts';
import { formatCount } from './quantities.ts';

export function describeRemoved({ column, ...rest }: Purged['removed']): string {
  const deleted = Object.entries(rest).flatMap(([noun, count]) => (count ? formatCount(count, noun) : []));
  const emptied = column ? `; emptied ${formatCount(column, 'column')}` : '';
  return `deleted ${deleted.join(' and ') || 'nothing'}${emptied}`;
}
