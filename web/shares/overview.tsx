import type { ReactNode } from 'react';
import { methods } from '../../src/core/method.ts';
import { formatDuration } from '../../src/core/quantities.ts';
import type { TableStatus } from '../../src/scheduler/status.ts';
import type { ShareView } from '../../src/server/schemas/status.ts';
import { ActionHistory } from '../actions/action-history.tsx';
import { Card } from '../parts/layout.tsx';
import { LongTable } from '../parts/long-table.tsx';
import { Empty } from '../parts/placeholders.tsx';
import { State } from '../parts/state.tsx';
import { Time } from '../parts/time.tsx';
import { Troubles } from '../parts/troubles.tsx';
import { linkTo } from '../routes.ts';
import { Destinations } from './destinations.tsx';
import { NewTablesNotice } from './new-tables.tsx';
import { ShareFacts } from './share-facts.tsx';

const head = (
  <>
    <th className="medium">Table</th>
    <th className="medium">State</th>
    <th>Load</th>
    <th className="number narrowest">Version</th>
    <th>Last delivery</th>
    <th className="number narrow">Rows</th>
    <th className="number narrowest">Took</th>
    <th>Checked</th>
  </>
);

export function Overview({ summary, status: { name: share, revision, tables } }: ShareView): ReactNode {
  const failedFirst = tables.toSorted((a, b) => Number(!a.failure) - Number(!b.failure));
  return (
    <>
      <div className="card">
        <ShareFacts summary={summary} />
      </div>
      <Troubles share={share} troubles={summary.troubles} />
      <NewTablesNotice share={share} stamp={`${revision} ${tables.length}`} />
      <Card title="Tables">
        {tables.length > 0 ? (
          <LongTable label="Tables" head={head} rows={failedFirst}>
            {(table, position) => <TableRow key={table.name} {...{ share, table, position }} />}
          </LongTable>
        ) : (
          <Empty icon="table" title="No table is shared yet">
            Choose some in the <a href={linkTo({ share, isCatalog: true })}>catalog</a>.
          </Empty>
        )}
      </Card>
      <Destinations
        share={share}
        recipients={summary.recipients}
        page={summary.page}
        destinations={summary.destinations}
      />
      <ActionHistory share={share} />
    </>
  );
}

function TableRow({
  share,
  table,
  position,
}: {
  share: string;
  table: TableStatus;
  position: number;
}): ReactNode {
  const { name, method, version, deliveredAt, lastDelivery, checkedAt } = table;
  return (
    <tr aria-rowindex={position}>
      <th scope="row">
        <a href={linkTo({ share, table: name })}>{name}</a>
      </th>
      <td>
        <State state={table} />
      </td>
      <td>{methods[method].title}</td>
      <td className="number">{version ?? '–'}</td>
      <td>
        <Time at={deliveredAt} />
      </td>
      <td className="number">{lastDelivery?.rows.toLocaleString('en') ?? '–'}</td>
      <td className="number">{lastDelivery ? formatDuration(lastDelivery.durationMs) : '–'}</td>
      <td>
        <Time at={checkedAt} />
      </td>
    </tr>
  );
}
