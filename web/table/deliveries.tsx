import type { ReactNode } from 'react';
import { formatCount, formatDuration, formatSize } from '../../src/core/quantities.ts';
import type { History } from '../../src/server/schemas/history.ts';
import { formatTime } from '../parts/time.tsx';
import { BarChart, type Bar } from './bar-chart.tsx';

const compact = new Intl.NumberFormat('en', { notation: 'compact' });

export function Deliveries({ deliveries }: Pick<History, 'deliveries'>): ReactNode {
  const bars = (measure: 'rows' | 'durationMs'): Bar[] =>
    deliveries.toReversed().map((delivery) => ({
      at: delivery.committedAt,
      value: delivery[measure],
      isMarked: delivery.kind === 'snapshot',
      tip: `${formatCount(delivery.rows, 'row')} in ${formatDuration(delivery.durationMs)}, ${delivery.kind}\n${formatTime(delivery.committedAt)}`,
    }));
  return (
    <>
      <div className="charts">
        <BarChart title="Rows" bars={bars('rows')} format={(rows) => compact.format(rows)} />
        <BarChart title="Duration" bars={bars('durationMs')} format={formatDuration} />
      </div>
      <div className="deliveries" tabIndex={0} role="group" aria-label="List of deliveries">
        <table>
          <thead>
            <tr>
              <th className="widest">Delivered</th>
              <th>Kind</th>
              {['Version', 'Rows', 'Size', 'Files', 'Took'].map((title) => (
                <th key={title} className="number">
                  {title}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {deliveries.map(({ entry, committedAt, kind, version, rows, bytes, files, durationMs }) => (
              <tr key={entry}>
                <td>{formatTime(committedAt)}</td>
                <td>
                  <span className="state">
                    <i className={`swatch ${kind === 'snapshot' ? 'marked' : ''}`} />
                    {kind === 'snapshot' ? 'Snapshot' : 'Increment'}
                  </span>
                </td>
                <td className="number">{version}</td>
                <td className="number">{rows.toLocaleString('en')}</td>
                <td className="number">{formatSize(bytes)}</td>
                <td className="number">{files}</td>
                <td className="number">{formatDuration(durationMs)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </>
  );
}
