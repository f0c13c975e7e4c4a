import type { ReactNode } from 'react';
import { formatCount } from '../../src/core/quantities.ts';
import type { TableView } from '../../src/server/schemas/status.ts';
import { ActionHistory } from '../actions/action-history.tsx';
import { sharePath } from '../api.ts';
import { Controls } from '../parts/controls.tsx';
import { PageHeader } from '../parts/layout.tsx';
import { Answered } from '../parts/placeholders.tsx';
import { State } from '../parts/state.tsx';
import { Troubles } from '../parts/troubles.tsx';
import { linkTo } from '../routes.ts';
import { Destinations } from '../shares/destinations.tsx';
import { useAnswer } from '../use-answer.ts';
import { Recoveries, Verdicts } from './findings.tsx';
import { TableFacts } from './table-facts.tsx';
import { TableHistory } from './table-history.tsx';

export function TablePage({ share, table }: { share: string; table: string }): ReactNode {
  const view = useAnswer<TableView>(sharePath(share, table), { isLive: true, dropsWhenGone: true });
  const { status, progress, copies } = view.answer ?? {};
  return (
    <>
      <PageHeader
        trail={[
          ['Shares', linkTo({})],
          [share, linkTo({ share })],
        ]}
        title={table}
      >
        {status && copies && <State state={{ ...status, health: copies }} isBadge />}
        {progress?.step && (
          <span className="muted clipped">
            {progress.step}
            {progress.rows ? `, ${formatCount(progress.rows, 'row')}` : ''}
          </span>
        )}
        {status && <Controls share={share} scope={{ table }} isPaused={status.state === 'paused'} />}
      </PageHeader>
      <Answered asked={view}>
        {(answer) => (
          <>
            <TableFacts share={share} {...answer} />
            <Troubles share={share} troubles={answer.troubles} />
            <Destinations
              share={share}
              table={table}
              destinations={answer.destinations}
              recipients={answer.recipients}
              page={answer.page}
            />
            <Recoveries share={share} {...answer} />
            <Verdicts {...answer} />
            <TableHistory share={share} table={table} entry={answer.status.entry} />
            <ActionHistory share={share} table={table} />
          </>
        )}
      </Answered>
    </>
  );
}
