import { useState, type ReactNode } from 'react';
import type { Scope } from '../../src/scheduler/scope.ts';
import type { ActionList } from '../../src/server/schemas/actions.ts';
import { sharePath, withQuery } from '../api.ts';
import { Card } from '../parts/layout.tsx';
import { Notice } from '../parts/notice.tsx';
import { Answered } from '../parts/placeholders.tsx';
import { Time } from '../parts/time.tsx';
import { useAnswer } from '../use-answer.ts';

const step = 8;

/** What was done to a share through the console and its API, or only to one table or destination. */
export function ActionHistory({ share, table, destination }: Scope & { share: string }): ReactNode {
  const [limit, setLimit] = useState(step);
  const path = withQuery(`${sharePath(share)}/actions`, { table, destination, limit });
  // Each answer reads the store, which may bill for it.
  const asked = useAnswer<ActionList>(path, { isLive: true, interval: 30_000 });
  const hidden = asked.answer ? asked.answer.total - asked.answer.actions.length : 0;
  const more = (hidden > 0 || limit > step) && (
    <button className="button aside" onClick={() => setLimit(hidden > 0 ? limit * 5 : step)}>
      {hidden > 0 ? 'Show more' : 'Show fewer'}
    </button>
  );
  return (
    <Card title="Actions" aside={more}>
      <Answered asked={asked}>
        {({ actions, failure }) => (
          <>
            {failure && (
              <Notice level="warning" title={`The record of actions is not complete: ${failure.message}`}>
                {failure.hint} Those that the store lacks are lost if the console stops.
              </Notice>
            )}
            {actions.length === 0 && !failure && (
              <p className="none">Nothing has been done through the console or its API yet.</p>
            )}
            <ul className="events">
              {actions.map((action) => (
                <Entry key={action.id} {...action} />
              ))}
            </ul>
          </>
        )}
      </Answered>
    </Card>
  );
}

function Entry({ title, at, outcome, code, subject }: ActionList['actions'][number]): ReactNode {
  return (
    <li>
      <strong>
        {title} {outcome === 'failed' && <span className="tag error">Failed: {code}</span>}
        {outcome === 'begun' && <span className="tag">No result yet</span>}
      </strong>
      <Time at={at} />
      <p>{describeSubject(subject)}</p>
    </li>
  );
}

function describeSubject(subject: ActionList['actions'][number]['subject']): string {
  if (!subject) return 'Its names are encrypted with a key that this console does not have.';
  const { tables, destinations, others, detail } = subject;
  const names = [tables, destinations].flatMap((list) => list?.join(', ') ?? []).join(' → ');
  return `${names || 'The whole share'}${others ? ` and ${others} more` : ''}${detail ? `: ${detail}` : ''}`;
}
