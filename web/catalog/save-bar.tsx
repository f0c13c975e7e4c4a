import { useState, type ReactNode } from 'react';
import { formatCount } from '../../src/core/quantities.ts';
import { Notice } from '../parts/notice.tsx';
import { Conflict } from './conflict.tsx';
import { requestOf, update } from './draft-store.ts';
import { remedies, type Fault } from './faults.ts';
import { Review } from './review.tsx';
import type { EditableDraft } from './use-draft.ts';

interface Props {
  readonly draft: EditableDraft;
  readonly faults: ReadonlyMap<string, Fault>;
  readonly onConflict: () => void;
}

export function SaveBar({ draft, faults, onConflict }: Props): ReactNode {
  const { base, edits, isSaving, isOutdated, failure, discard } = draft;
  const [isReviewing, setReviewing] = useState(false);
  // An open review stays open: the server refuses a save from it, and this is shown then.
  if (isOutdated && !isReviewing) return <Conflict draft={draft} />;

  function review(): void {
    update(base.share.name, { failure: undefined });
    setReviewing(true);
  }

  const todo = Object.entries(remedies).flatMap(([kind, remedy]) => {
    const count = [...faults.values()].filter((fault) => fault === kind).length;
    return count > 0 ? `${remedy} ${formatCount(count, 'table')}.` : [];
  });
  return (
    <>
      {failure && !isReviewing && (
        <Notice level="error" title={`The save failed. ${failure.message}`}>
          {failure.hint}
        </Notice>
      )}
      <div id="save-bar" className="bar save">
        <strong>{isSaving ? 'Saving…' : `${formatCount(edits.size, 'table')} edited`}</strong>
        <span className="risk" role="status">
          {todo.join(' ')}
        </span>
        <div className="controls">
          <button className="button" disabled={isSaving} onClick={discard}>
            Discard
          </button>
          <button className="button primary" disabled={isSaving === true || faults.size > 0} onClick={review}>
            Review and save
          </button>
        </div>
        {isReviewing && (
          <Review
            key={JSON.stringify(requestOf(draft))}
            draft={draft}
            onClose={() => setReviewing(false)}
            onConflict={() => {
              setReviewing(false);
              onConflict();
            }}
          />
        )}
      </div>
    </>
  );
}
