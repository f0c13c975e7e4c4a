import { useSyncExternalStore, type ReactNode } from 'react';
import { formatInterval } from '../../src/core/quantities.ts';

const absolute = new Intl.DateTimeFormat('en', { dateStyle: 'medium', timeStyle: 'long', hourCycle: 'h23' });

const watchers = new Set<() => void>();
setInterval(() => watchers.forEach((watcher) => watcher()), 1000);

function eachSecond(watcher: () => void): () => void {
  watchers.add(watcher);
  return () => watchers.delete(watcher);
}

export function formatTime(time: string): string {
  return absolute.format(new Date(time));
}

interface Props {
  readonly at?: string;
  /** What to say without a time. */
  readonly none?: string;
  /** For a time to come: what to say once it has passed. */
  readonly passed?: string;
}

/** Such as "3m 20s ago", kept current. */
export function Time({ at, none = '–', passed }: Props): ReactNode {
  const text = useSyncExternalStore(eachSecond, () => {
    if (!at) return none;
    const ahead = Date.parse(at) - Date.now();
    if (passed && ahead < 1000) return passed;
    if (Math.abs(ahead) < 1000) return 'just now';
    return ahead > 0 ? `in ${formatInterval(ahead)}` : `${formatInterval(-ahead)} ago`;
  });
  if (!at) return <span className="muted">{text}</span>;
  return (
    <time dateTime={at} data-tip={formatTime(at)}>
      {text}
    </time>
  );
}
