import type { ReactNode } from 'react';
import { formatCount } from '../../src/core/quantities.ts';
import { describeHealth, isFixedByNextSync, type Health } from '../../src/scheduler/health.ts';
import type { LaneState } from '../../src/scheduler/status.ts';
import type { Summary } from '../../src/server/schemas/status.ts';
import { capitalised } from '../capitalised.ts';
import { Time } from './time.tsx';

/** A share's headline, or a copy with the health that the server found. */
type Subject = Summary['health'] | { readonly state: LaneState; readonly health: Health };

type Look = readonly [title: string, tone: string];

const headlines: Readonly<Record<Summary['health'], Look>> = {
  healthy: ['Healthy', 'good'],
  syncing: ['Syncing', 'busy'],
  waiting: ['Not synced yet', 'quiet'],
  paused: ['Paused', 'quiet'],
  warning: ['Needs attention', 'warning'],
  failing: ['Failing', 'error'],
};

function lookOf(subject: Subject): Look {
  if (typeof subject === 'string') return headlines[subject];
  const { state, health } = subject;
  const isRoutine = health.reasons.every(isFixedByNextSync);
  if (isRoutine && state === 'running') return headlines.syncing;
  if (isRoutine && state === 'queued') return ['Queued', 'busy'];
  const title = capitalised(describeHealth(health));
  if (health.upToDate) return [title, 'good'];
  if (health.reasons.includes('failed')) return [title, 'error'];
  return [title, isRoutine || health.reasons.join() === 'paused' ? 'quiet' : 'warning'];
}

export function Dot({ state, isAlone }: { state: Subject; isAlone?: boolean }): ReactNode {
  const [title, tone] = lookOf(state);
  return <i className={`dot ${tone}`} {...(isAlone && { role: 'img', 'aria-label': title })} />;
}

export function State({ state, isBadge }: { state: Subject; isBadge?: boolean }): ReactNode {
  const [title, tone] = lookOf(state);
  return (
    <span className={isBadge ? `state badge ${tone}` : 'state'}>
      <Dot state={state} />
      <span className="clipped" data-tip={isBadge ? undefined : title}>
        {title}
      </span>
    </span>
  );
}

export function Lag({ health, tablesBehind }: { health: Health; tablesBehind?: number }): ReactNode {
  if (!health.since) return <Time none={health.upToDate ? 'None' : '–'} />;
  const since = health.reasons.includes('never-delivered') ? 'waiting since' : 'last right';
  return (
    <>
      {tablesBehind ? `${formatCount(tablesBehind, 'table')} behind, ${since}` : capitalised(since)}{' '}
      <Time at={health.since} />
    </>
  );
}
