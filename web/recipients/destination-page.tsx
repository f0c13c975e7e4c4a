import type { ReactNode } from 'react';
import type { DestinationView } from '../../src/server/schemas/recipient.ts';
import { ActionHistory } from '../actions/action-history.tsx';
import { destinationPath } from '../api.ts';
import { Controls } from '../parts/controls.tsx';
import { Card, Fact, PageHeader } from '../parts/layout.tsx';
import { LongTable } from '../parts/long-table.tsx';
import { Answered } from '../parts/placeholders.tsx';
import { Lag, State } from '../parts/state.tsx';
import { Time } from '../parts/time.tsx';
import { Troubles } from '../parts/troubles.tsx';
import { useMayAct } from '../role.ts';
import { linkTo } from '../routes.ts';
import { useAnswer } from '../use-answer.ts';
import { CredentialsButton } from './credentials.tsx';
import { kinds } from './destination-form.ts';
import { destinationsTrail } from './destinations-tab.tsx';
import { OffboardButton } from './offboard.tsx';
import { RecentDeliveries } from './recent-deliveries.tsx';
import { PreviewButton } from './rows-preview.tsx';
import { SharingTokens } from './sharing-tokens.tsx';

export interface DestinationProps {
  readonly share: string;
  readonly view: DestinationView;
}

export function DestinationPage({ share, destination }: { share: string; destination: string }): ReactNode {
  const asked = useAnswer<DestinationView>(destinationPath(share, destination), { isLive: true });
  const mayAct = useMayAct();
  // The last answer of one that cannot be asked about may no longer be true.
  const status = asked.failure ? undefined : asked.answer?.status;
  return (
    <>
      <PageHeader trail={destinationsTrail(share)} title={destination}>
        {status && <State state={status} isBadge />}
        {status && <Controls share={share} scope={{ destination }} isPaused={status.state === 'paused'} />}
      </PageHeader>
      <Answered asked={asked}>
        {(view) => (
          <>
            <section className="card" aria-label="Destination">
              <DestinationFacts {...view} />
              {mayAct && (
                <div className="bar paging">
                  <PreviewButton share={share} destination={destination} />
                  <CredentialsButton share={share} view={view} />
                  <OffboardButton share={share} view={view} />
                </div>
              )}
            </section>
            {status && (
              <>
                <Troubles share={share} troubles={view.troubles} />
                <Tables share={share} view={view} />
                {view.kind === 'lake' && <SharingTokens share={share} destination={destination} />}
                <RecentDeliveries share={share} view={view} />
                <ActionHistory share={share} destination={destination} />
              </>
            )}
          </>
        )}
      </Answered>
    </>
  );
}

function DestinationFacts({ kind, origin, type, address, settings, status }: DestinationView): ReactNode {
  const { connection, tenant, allTenants, where, schema, prefix } = settings;
  const whose =
    tenant === undefined ? (allTenants ? 'All tenants' : undefined) : `Tenant ${[tenant].flat().join(', ')}`;
  return (
    <dl className="facts">
      <Fact name={kinds[kind].title} note={[type, schema ?? prefix].filter(Boolean).join(' · ')}>
        {address ?? connection}
      </Fact>
      <Fact name="Rows" note={where}>
        {whose ??
          (where || Object.values(settings.tables ?? {}).some((table) => table.where) ? 'Filtered' : 'All')}
      </Fact>
      <Fact name="Lag">
        <span className="wrapped">
          <Lag health={status.health} />
        </span>
      </Fact>
      <Fact name="Checked" note={origin === 'file' ? 'It is set in luge.yaml' : undefined}>
        <Time at={status.checkedAt} none="Not yet" />
      </Fact>
    </dl>
  );
}

const head = (
  <>
    <th className="wide">Table</th>
    <th className="wide">State</th>
    <th className="wide">Lag</th>
    <th className="wide">Columns</th>
    <td />
  </>
);

function Tables({
  share,
  view: { name: destination, settings, status, tableCount },
}: DestinationProps): ReactNode {
  const aside = status.tables.length < tableCount && (
    <small>{`${status.tables.length} of ${tableCount}`}</small>
  );
  return (
    <Card title="Tables" aside={aside}>
      <LongTable label="Its tables" head={head} rows={status.tables}>
        {(table, position) => {
          const { as, mask, exclude, columns } = settings.tables?.[table.name] ?? {};
          const rules = Object.entries({
            Only: columns,
            Without: exclude,
            Masked: mask,
            'Held back': table.heldBack,
          })
            .flatMap(([rule, names]) => (names ? `${rule}: ${names.join(', ')}` : []))
            .join('. ');
          return (
            <tr key={table.name} aria-rowindex={position}>
              <th scope="row">
                <a href={linkTo({ share, table: table.name })}>{table.name}</a> {as && <small>as {as}</small>}
              </th>
              <td>
                <State state={table} />
              </td>
              <td>
                <Lag health={table.health} />
              </td>
              <td data-tip={rules || undefined}>{rules || 'All'}</td>
              <td>
                <Controls
                  share={share}
                  scope={{ table: table.name, destination }}
                  isPaused={table.state === 'paused'}
                  isCompact
                />
              </td>
            </tr>
          );
        }}
      </LongTable>
    </Card>
  );
}
