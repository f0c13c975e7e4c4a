import type { ReactNode } from 'react';
import { describeHealth } from '../../src/scheduler/health.ts';
import type { Summary } from '../../src/server/schemas/status.ts';
import { Fact } from '../parts/layout.tsx';
import { Time } from '../parts/time.tsx';

export function ShareFacts({ summary }: { summary: Summary }): ReactNode {
  const { tables, freshAsOf, deliveredAt, nextTickAt, schedule, paused, destinations, copies, page } =
    summary;
  const behind = page?.notUpToDate ?? destinations.filter(({ health }) => !health.upToDate).length;
  return (
    <dl className="facts">
      <Fact name="Tables">{tables.toLocaleString('en')}</Fact>
      <Fact name="Fresh as of" note={copies.upToDate ? undefined : `Copies: ${describeHealth(copies)}`}>
        <Time at={freshAsOf} />
      </Fact>
      <Fact name="Last delivery">
        <Time at={deliveredAt} none="None yet" />
      </Fact>
      <Fact name="Next run">
        <Time at={nextTickAt} none={paused ? 'Once resumed' : 'On request'} passed="now" />{' '}
        {schedule !== 'manual' && (
          <small>· {/^\S+( \S+)?$/.test(schedule) ? `every ${schedule}` : schedule}</small>
        )}
      </Fact>
      <Fact name="Destinations">
        {(page?.total ?? destinations.length).toLocaleString('en')}{' '}
        {behind > 0 && <small>· {behind.toLocaleString('en')} behind</small>}
      </Fact>
    </dl>
  );
}
