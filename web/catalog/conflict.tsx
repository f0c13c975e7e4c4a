import type { ReactNode } from 'react';
import { formatCount } from '../../src/core/quantities.ts';
import { editChanges } from '../../src/settings/table-edits.ts';
import { Notice } from '../parts/notice.tsx';
import { Changes } from './changes.tsx';
import { update } from './draft-store.ts';
import { rebased } from './rebase.ts';
import type { EditableDraft } from './use-draft.ts';

/** Shows what someone else has saved, and what adding one's own edits would do to either's. */
export function Conflict({ draft }: { draft: EditableDraft }): ReactNode {
  const { base, edits, running, discard, rebase } = draft;
  const { notes } = rebased(base.share, edits, running.share);
  const actions = (
    <div id="save-bar" className="controls">
      <button className="button" onClick={discard}>
        Discard mine
      </button>
      <button className="button primary" onClick={rebase}>
        Add mine on top
      </button>
    </div>
  );
  return (
    <Notice level="warning" title="Someone else changed this share while you were editing" actions={actions}>
      Your edits of {formatCount(edits.size, 'table')} are not saved. This is what they changed:
      <Changes changes={editChanges(base.share, running.share)} />
      {notes.length > 0 && <Sentences lines={['If you add yours on top:', ...notes]} />}
    </Notice>
  );
}

export function Notes({ share, notes }: { share: string; notes: readonly string[] }): ReactNode {
  const dismiss = (
    <button className="button" onClick={() => update(share, { notes: undefined })}>
      Dismiss
    </button>
  );
  return (
    <Notice level="info" title="What became of your edits" actions={dismiss}>
      <Sentences lines={notes} />
    </Notice>
  );
}

function Sentences({ lines }: { lines: readonly string[] }): ReactNode {
  return (
    <p className="sentences" tabIndex={0}>
      {lines.join('\n')}
    </p>
  );
}
