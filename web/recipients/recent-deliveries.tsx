import type { ReactNode } from 'react';
import type { Arrivals } from '../../src/server/schemas/recipient.ts';
import { destinationPath } from '../api.ts';
import { Card } from '../parts/layout.tsx';
import { Answered } from '../parts/placeholders.tsx';
import { formatTime } from '../parts/time.tsx';
import { useAnswer } from '../use-answer.ts';
import type { DestinationProps } from './destination-page.tsx';

const kinds: Record<Arrivals['deliveries'][number]['kind'], string> = {
  snapshot: 'Snapshot',
  increment: 'Increment',
  loaded: 'The last loaded',
  diverted: 'Set aside',
};

export function RecentDeliveries({
  share,
  view: { name, status, tableCount, changedAt, kind },
}: DestinationProps): ReactNode {
  // A query may wake a warehouse, so a database is asked only when its position may have moved. A store can also get a
  // backfill or a compaction, which need leave no trace in the status.
  const stamp = JSON.stringify([changedAt, status.state, status.tablesBehind, status.health.upToDate]);
  const asked = useAnswer<Arrivals>(`${destinationPath(share, name)}/deliveries`, {
    stamp,
    isLive: kind !== 'database',
    interval: 10_000,
  });
  const read = asked.answer?.tablesRead ?? tableCount;
  const aside = read < tableCount && <small>Of the {read} tables that changed last</small>;
  return (
    <Card title="Recent deliveries" aside={aside}>
      <Answered asked={asked}>
        {({ deliveries }) =>
          deliveries.length === 0 ? (
            <p className="none">Nothing has arrived yet.</p>
          ) : (
            <div className="long-table" tabIndex={0} role="group" aria-label="List of deliveries">
              <table>
                <thead>
                  <tr>
                    <th>Delivered</th>
                    <th>Table</th>
                    <th>Kind</th>
                    <th className="number narrow">Version</th>
                    <th className="number narrow">Rows</th>
                  </tr>
                </thead>
                <tbody>
                  {deliveries.map(({ at, table, kind, version, rows }, position) => (
                    <tr key={position}>
                      <td>{formatTime(at)}</td>
                      <td>{table}</td>
                      <td>{kinds[kind]}</td>
                      <td className="number">{version ?? '–'}</td>
                      <td className="number">{rows?.toLocaleString('en') ?? '–'}</td>
                    </tr>
                  ))}
                </tbody>
              </table>
            </div>
          )
        }
      </Answered>
    </Card>
  );
}
