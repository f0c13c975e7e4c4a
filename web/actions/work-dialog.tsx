import type { ReactNode } from 'react';
import { firstNames } from '../../src/core/names.ts';
import { formatCount } from '../../src/core/quantities.ts';
import { describeScope, type Scope } from '../../src/scheduler/scope.ts';
import type { Reach } from '../../src/server/schemas/controls.ts';
import { sharePath, withQuery } from '../api.ts';
import { Notice } from '../parts/notice.tsx';
import { Answered } from '../parts/placeholders.tsx';
import { useAnswer } from '../use-answer.ts';
import { ActionDialog } from './action-dialog.tsx';

const billed = 'That can take long, and the warehouse may bill for it.';
const mended =
  'A copy that differs is put right: missing rows are added, changed ones are overwritten, and extra ones are deleted.';

/** What each does where it reads the source, and where it goes by the delivered files. */
const works = {
  backfill: {
    title: 'Backfill',
    noun: 'backfill',
    ofSource: `is read whole from the source again, and delivered as a new version. ${billed}`,
    ofFiles: 'is rebuilt in the destination from the delivered files. The source is not read.',
  },
  verify: {
    title: 'Verify',
    noun: 'verification',
    ofSource: `is synced, read whole from the source, and compared with its copies. ${billed}`,
    ofFiles: 'is brought up to date in the destination, and compared there with the delivered files.',
  },
  repair: {
    title: 'Repair',
    noun: 'repair',
    ofSource: `is read whole from the source, and compared with its copies. ${billed} ${mended}`,
    ofFiles: `is compared in the destination with the delivered files. ${mended}`,
  },
};

export type Work = keyof typeof works;

interface Props {
  readonly work: Work;
  readonly share: string;
  readonly scope: Scope;
  readonly onClose: () => void;
}

/** Asks before work on whole tables, and says which of them it would skip. */
export function WorkDialog({ work, share, scope, onClose }: Props): ReactNode {
  const { title, noun, ofSource, ofFiles } = works[work];
  const subject = describeScope(share, scope);
  const reach = useAnswer<Reach>(withQuery(`${sharePath(share)}/reach`, { ...scope }));
  const request = {
    path: `${sharePath(share)}/${work}`,
    body: scope,
    done: `Asked for a ${noun} of ${subject}`,
  };
  return (
    <ActionDialog
      title={`${title} ${subject}?`}
      verb={`Start ${noun}`}
      request={reach.answer && request}
      deletes={work === 'repair'}
      onClose={onClose}
    >
      <Answered asked={reach}>
        {({ readsSource, paused }) => (
          <>
            <p>
              {scope.table !== undefined ? 'The table' : `Every ${paused.length > 0 ? 'unpaused ' : ''}table`}{' '}
              {readsSource ? ofSource : ofFiles}
            </p>
            {paused.length > 0 && (
              <Notice level="warning" title={`It skips ${formatCount(paused.length, 'paused table')}`}>
                {firstNames(paused, 50)}
              </Notice>
            )}
          </>
        )}
      </Answered>
    </ActionDialog>
  );
}
