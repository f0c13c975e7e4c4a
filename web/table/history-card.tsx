import { useState, type ReactNode } from 'react';
import type { History, HistoryList } from '../../src/server/schemas/history.ts';
import { withQuery } from '../api.ts';
import { Card } from '../parts/layout.tsx';
import { Answered } from '../parts/placeholders.tsx';
import { useAnswer } from '../use-answer.ts';

const cursors = {
  deliveries: 'earlier',
  versions: 'earlierVersions',
  schemaChanges: 'earlierSchemaChanges',
} as const satisfies Record<HistoryList, keyof History>;

interface Props {
  readonly title: string;
  readonly list: HistoryList;
  readonly path: string;
  /** The log's last entry. */
  readonly entry?: number;
  readonly children: (history: History, isLatest: boolean) => ReactNode;
}

/** One list from a table's log, a page at a time. Each list goes back at its own pace. */
export function HistoryCard({ title, list, path, entry, children }: Props): ReactNode {
  const [pages, setPages] = useState<readonly number[]>([]);
  const until = pages.at(-1);
  const asked = useAnswer<History>(withQuery(path, { only: list, until }), { stamp: until ?? entry });
  const earlier = asked.answer?.[cursors[list]];
  // A button that is disabled would drop the keyboard's focus.
  const button = (name: string, next?: readonly number[]): ReactNode => (
    <button
      className="button"
      aria-label={`${name} ${title.toLowerCase()}`}
      aria-disabled={!next}
      onClick={() => next && setPages(next)}
    >
      {name}
    </button>
  );
  const paging = (until ?? earlier) !== undefined && (
    <div className="controls">
      {button('Later', until === undefined ? undefined : pages.slice(0, -1))}
      {button(
        'Earlier',
        earlier === undefined || earlier >= (until ?? Infinity) ? undefined : [...pages, earlier],
      )}
    </div>
  );
  return (
    <Card title={title} aside={paging}>
      <Answered asked={asked}>{(history) => children(history, until === undefined)}</Answered>
    </Card>
  );
}
