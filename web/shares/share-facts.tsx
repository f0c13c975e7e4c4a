import type { ReactNode } from 'react';
import { parseDuration } from '../../src/core/quantities.ts';
import { describeHealth } from '../../src/scheduler/health.ts';
import type { Summary } from '../../src/server/schemas/status.ts';
import { Fact } from '../parts/layout.tsx';
import { Time } from '../parts/time.tsx';

export function ShareFacts({ summary }: { summary: Summary }): ReactNode {
  const {
    tables,
    freshAsOf,
    deliveredAt,
    nextTickAt,
    schedule,
    paused,
    hasWorker,
    destinations,
    copies,
    page,
  } = summary;
  const ailing = page?.notUpToDate ?? destinations.filter(({ health }) => !health.upToDate).length;
  const noRun = paused ? 'Once resumed' : hasWorker ? 'On request' : 'No worker';
  return (
    <dl className="facts">
      <Fact name="Tables">{tables.toLocaleString('en')}</Fact>
      <Fact name="Fresh as of" note={copies.upToDate ? undefined : `Copies: ${describeHealth(copies)}`}>
        <Time at={freshAsOf} />
      </Fact>
      <Fact name="Last delivery">
        <Time at={deliveredAt} none="None yet" />
      </Fact>
      <Fact name="Next run" note={describeSchedule(schedule)}>
        <Time at={hasWorker ? nextTickAt : undefined} none={noRun} passed="now" />
      </Fact>
      <Fact name="Destinations" note={ailing > 0 && `${ailing.toLocaleString('en')} not up to date`}>
        {(page?.total ?? destinations.length).toLocaleString('en')}
      </Fact>
    </dl>
  );
}

function describeSchedule(schedule: string): string | undefined {
  if (schedule === 'manual') return undefined;
  return parseDuration(schedule) >= 0 ? `Every ${schedule}` : `${schedule}, in UTC`;
}
