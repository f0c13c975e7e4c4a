import type { ReactNode } from 'react';
import { describeRecipients } from '../../src/scheduler/describe-recipients.ts';
import type { Health } from '../../src/scheduler/health.ts';
import type { LaneState, Page, RecipientsStatus } from '../../src/scheduler/status.ts';
import { Controls } from '../parts/controls.tsx';
import { Card } from '../parts/layout.tsx';
import { Dot, Lag, State } from '../parts/state.tsx';
import { Time } from '../parts/time.tsx';
import { linkTo } from '../routes.ts';

interface DestinationRow {
  readonly name: string;
  readonly state: LaneState;
  readonly checkedAt?: string;
  readonly health: Health;
  readonly tablesBehind?: number;
}

interface Props {
  readonly share: string;
  readonly table?: string;
  readonly destinations: readonly DestinationRow[];
  readonly recipients?: RecipientsStatus;
  readonly page?: Page;
}

export function Destinations({ share, table, destinations, recipients, page }: Props): ReactNode {
  const isCut = page !== undefined && destinations.length < page.total;
  const tab = <a href={linkTo({ share, isDestinations: true })}>Destinations</a>;
  return (
    <Card title="Destinations">
      {recipients && (recipients.count > 0 || recipients.unlisted) && (
        <p className="none">
          <Dot state={{ state: 'idle', health: recipients.health }} /> {describeRecipients(recipients)}.{' '}
          {isCut && (
            <>
              These are the first {destinations.length} destinations, those in trouble first. {tab} has them
              all.
            </>
          )}
        </p>
      )}
      {destinations.length > 0 ? (
        <DestinationTable {...{ share, table, destinations }} />
      ) : (
        !recipients?.unlisted && (
          <p className="none">
            Deliveries go to the share's folder only. Add one under {tab} to send them on.
          </p>
        )
      )}
    </Card>
  );
}

export function DestinationTable({ share, table, destinations }: Props): ReactNode {
  return (
    <div className="sideways">
      <table>
        <thead>
          <tr>
            <th className="medium">Destination</th>
            <th className="medium">State</th>
            <th className="widest">Lag</th>
            <th>Checked</th>
            <td />
          </tr>
        </thead>
        <tbody>
          {destinations.map(({ name, ...lane }) => (
            <tr key={name}>
              <th scope="row">
                <a href={linkTo({ share, destination: name })}>{name}</a>
              </th>
              <td>
                <State state={lane} />
              </td>
              <td>
                <Lag {...lane} />
              </td>
              <td>
                <Time at={lane.checkedAt} />
              </td>
              <td>
                <Controls
                  share={share}
                  scope={{ table, destination: name }}
                  isPaused={lane.state === 'paused'}
                  isCompact
                />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
