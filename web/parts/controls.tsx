import { useState, type ReactNode } from 'react';
import { describeScope, type Scope } from '../../src/scheduler/scope.ts';
import { SetbackDialog } from '../actions/action-dialog.tsx';
import { SingleButton } from '../actions/single-button.tsx';
import { useAction } from '../actions/use-action.ts';
import { WorkDialog, type Work } from '../actions/work-dialog.tsx';
import { sharePath } from '../api.ts';
import { useMayAct } from '../role.ts';
import { Icon } from './icon.tsx';

const titles = { pause: 'Pause', resume: 'Resume', backfill: 'Backfill', verify: 'Verify', sync: 'Sync now' };

interface Props {
  readonly share: string;
  readonly scope?: Scope;
  readonly isPaused: boolean;
  /** Icons alone, for a row of a list. */
  readonly isCompact?: boolean;
}

/** Pause or resume, backfill, verify and sync, for a share or a part of it. */
export function Controls({ share, scope = {}, isPaused, isCompact }: Props): ReactNode {
  const [work, setWork] = useState<Work>();
  const { setback, send, dismiss } = useAction();
  const subject = describeScope(share, scope);
  if (!useMayAct()) return null;

  function button(action: keyof typeof titles, onClick: () => void): ReactNode {
    const title = titles[action];
    const isMain = action === (isPaused ? 'resume' : 'sync');
    return (
      <SingleButton
        className={`button ${isCompact ? 'plain' : isMain ? 'primary' : ''}`}
        disabled={isPaused && !isMain}
        onClick={onClick}
        {...(isCompact && { 'aria-label': `${title} ${subject}`, 'data-tip': title })}
      >
        <Icon name={action === 'verify' ? 'check' : action} />
        {!isCompact && title}
      </SingleButton>
    );
  }

  const atOnce = (action: 'pause' | 'resume' | 'sync', done: string): ReactNode =>
    button(action, () =>
      send({ path: `${sharePath(share)}/${action}`, body: scope, done: `${done} ${subject}` }),
    );

  return (
    <div className="controls">
      {isPaused ? atOnce('resume', 'Resumed') : atOnce('pause', 'Paused')}
      {button('backfill', () => setWork('backfill'))}
      {!isCompact && button('verify', () => setWork('verify'))}
      {atOnce('sync', 'Asked for a sync of')}
      {work && <WorkDialog {...{ work, share, scope }} onClose={() => setWork(undefined)} />}
      {setback && <SetbackDialog setback={setback} onClose={dismiss} />}
    </div>
  );
}
