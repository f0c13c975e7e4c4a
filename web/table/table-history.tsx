import type { ReactNode } from 'react';
import { formatCount } from '../../src/core/quantities.ts';
import { sharePath } from '../api.ts';
import { Empty } from '../parts/placeholders.tsx';
import { Time } from '../parts/time.tsx';
import { Deliveries } from './deliveries.tsx';
import { HistoryCard } from './history-card.tsx';

interface Props {
  readonly share: string;
  readonly table: string;
  /** The log's last entry. */
  readonly entry?: number;
}

export function TableHistory({ share, table, entry }: Props): ReactNode {
  const log = { path: `${sharePath(share, table)}/history`, entry };
  return (
    <>
      <HistoryCard title="Deliveries" list="deliveries" {...log}>
        {({ folder, deliveries }) => (
          <>
            {deliveries.length > 0 ? (
              <Deliveries deliveries={deliveries} />
            ) : (
              <Empty icon="table" title="Nothing has been delivered yet">
                The first sync that finds rows delivers the whole table.
              </Empty>
            )}
            <p className="footnote exact">{folder}</p>
          </>
        )}
      </HistoryCard>
      <div className="halves">
        <HistoryCard title="Versions" list="versions" {...log}>
          {({ versions }) =>
            versions.length === 0 ? (
              <p className="none">The first delivery begins one.</p>
            ) : (
              <ul className="events">
                {versions.map(({ number, beganAt, reason, rows = 0 }) => (
                  <li key={number}>
                    <strong>
                      Version {number} <small>{formatCount(rows, 'row')}</small>
                    </strong>
                    <Time at={beganAt} />
                    <p>{reason}</p>
                  </li>
                ))}
              </ul>
            )
          }
        </HistoryCard>
        <HistoryCard title="Schema changes" list="schemaChanges" {...log}>
          {({ schemaChanges }, isLatest) =>
            schemaChanges.length === 0 ? (
              <p className="none">
                {isLatest ? 'The columns have not changed.' : 'The log has no earlier ones.'}
              </p>
            ) : (
              <ul className="events">
                {schemaChanges.map(({ schemaNumber, at, changes }) => (
                  <li key={schemaNumber}>
                    <strong>Schema {schemaNumber}</strong>
                    <Time at={at} />
                    <p>{changes.join(', ')}</p>
                  </li>
                ))}
              </ul>
            )
          }
        </HistoryCard>
      </div>
    </>
  );
}
