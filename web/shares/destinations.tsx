import type { ReactNode } from 'react';
import { describeRecipients } from '../../src/scheduler/describe-recipients.ts';
import type { Health } from '../../src/scheduler/health.ts';
import type { LaneState, Page, RecipientsStatus } from '../../src/scheduler/status.ts';
import { Controls } from '../parts/controls.tsx';
import { Card } from '../parts/layout.tsx';
import { Dot, State } from '../parts/state.tsx';
import { Time } from '../parts/time.tsx';

interface DestinationRow {
  readonly name: string;
  readonly state: LaneState;
  readonly checkedAt?: string;
  readonly health: Health;
  /** How much is behind, such as "2 tables". */
  readonly behind?: string;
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
  return (
    <Card title="Destinations">
      {recipients && (recipients.count > 0 || recipients.unlisted) && (
        <p className="none">
          <Dot state={{ state: 'idle', health: recipients.health }} /> {describeRecipients(recipients)}.{' '}
          {isCut && (
            <>
              These are the first {destinations.length} destinations, those in trouble first.{' '}
              <code>luge status {share} --search NAME</code> finds any other.
            </>
          )}
        </p>
      )}
      {destinations.length === 0 ? (
        !recipients?.unlisted && (
          <p className="none">
            Deliveries go to the share's folder only. Add <code>destinations</code> in <code>luge.yaml</code>{' '}
            to send them on.
          </p>
        )
      ) : (
        <table>
          <thead>
            <tr>
              <th className="wide">Destination</th>
              <th>State</th>
              <th className="wide">Lag</th>
              <th>Checked</th>
              <td />
            </tr>
          </thead>
          <tbody>
            {destinations.map(({ name, behind, ...lane }) => (
              <tr key={name}>
                <th scope="row">{name}</th>
                <td>
                  <State state={lane} />
                </td>
                <td>
                  {lane.health.since && (behind ? `${behind} behind, last right ` : 'Last right ')}
                  <Time at={lane.health.since} none={lane.health.upToDate ? 'None' : '–'} />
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
      )}
    </Card>
  );
}
