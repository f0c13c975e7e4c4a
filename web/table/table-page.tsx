import type { ReactNode } from 'react';
import { methods } from '../../src/core/method.ts';
import { formatCount } from '../../src/core/quantities.ts';
import { hasPassed, outcomeOf } from '../../src/core/verification.ts';
import { describeAudit } from '../../src/scheduler/describe-audit.ts';
import { combinedHealth } from '../../src/scheduler/health.ts';
import type { TableView } from '../../src/server/schemas/status.ts';
import { histories, strategyFor } from '../../src/settings/merges.ts';
import { ActionHistory } from '../actions/action-history.tsx';
import { sharePath } from '../api.ts';
import { capitalised } from '../capitalised.ts';
import { Controls } from '../parts/controls.tsx';
import { Fact, PageHeader } from '../parts/layout.tsx';
import { Answered } from '../parts/placeholders.tsx';
import { State } from '../parts/state.tsx';
import { Time } from '../parts/time.tsx';
import { Troubles } from '../parts/troubles.tsx';
import { linkTo } from '../routes.ts';
import { Destinations } from '../shares/destinations.tsx';
import { useAnswer } from '../use-answer.ts';
import { Recoveries, Verdicts } from './findings.tsx';
import { TableHistory } from './table-history.tsx';

export function TablePage({ share, table }: { share: string; table: string }): ReactNode {
  const view = useAnswer<TableView>(sharePath(share, table), { isLive: true });
  const { status, progress, recipients } = view.answer ?? {};
  // Most recipients are not listed, so the table's own state speaks for them too.
  const health = combinedHealth([status, recipients].flatMap((part) => part?.health ?? []));
  return (
    <>
      <PageHeader
        trail={[
          ['Shares', linkTo({})],
          [share, linkTo({ share })],
        ]}
        title={table}
      >
        {status && <State state={{ ...status, health }} isBadge />}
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
            <TableFacts {...answer} />
            <Troubles share={share} troubles={answer.troubles} />
            <Destinations
              share={share}
              table={table}
              destinations={answer.destinations}
              recipients={answer.recipients}
              page={answer.page}
            />
            <Recoveries {...answer} />
            <Verdicts {...answer} />
            <TableHistory share={share} table={table} entry={answer.status.entry} />
            <ActionHistory share={share} table={table} />
          </>
        )}
      </Answered>
    </>
  );
}

function TableFacts({ settings, status }: TableView): ReactNode {
  const { method, version, deliveredAt, cursor, retainedUntil, verification, audit } = status;
  const merge = `${strategyFor(settings.merge, method).title}, ${histories[settings.history].title.toLowerCase()}`;
  const position = cursor?.map((value) => value ?? 'NULL').join(', ');
  return (
    <dl className="card facts">
      <Fact name="Load" note={merge}>
        {methods[method].title}
      </Fact>
      <Fact name="Last delivery" note={version && `Version ${version}`}>
        <Time at={deliveredAt} none="None yet" />
      </Fact>
      {position && (
        <Fact name="Cursor" note={settings.cursor?.join(', ')}>
          <span className="exact" data-tip={position}>
            {position}
          </span>
        </Fact>
      )}
      {audit && (
        <Fact name="Last audit" note={describeAudit(audit) || undefined}>
          <Time at={audit.at} />
        </Fact>
      )}
      {retainedUntil && (
        <Fact name="Retention ends" note="After that, it backfills">
          <Time at={retainedUntil} passed="Ended" />
        </Fact>
      )}
      <Fact
        name="Last verification"
        note={verification ? <Time at={verification.at} /> : '"luge verify" makes one'}
      >
        {verification ? (
          <span className={hasPassed(verification) ? undefined : 'risk'}>
            {capitalised(outcomeOf(verification))}
          </span>
        ) : (
          <span className="muted">None yet</span>
        )}
      </Fact>
    </dl>
  );
}
