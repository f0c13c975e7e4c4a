import type { ReactNode } from 'react';
import { Dialog } from '../parts/dialog.tsx';
import { FailureNotice, Warnings } from '../parts/failure-notice.tsx';
import { Notice } from '../parts/notice.tsx';
import { SingleButton } from './single-button.tsx';
import { useAction, type ActionRequest, type Setback } from './use-action.ts';

interface Props {
  readonly title: string;
  /** The words on the button that goes ahead. */
  readonly verb: string;
  /** Absent until the person has seen what it would do. */
  readonly request?: ActionRequest;
  readonly deletes?: boolean;
  readonly children: ReactNode;
  readonly onClose: () => void;
}

/** Asks before an action, and stays until its result is known. */
export function ActionDialog({ title, verb, request, deletes, children, onClose }: Props): ReactNode {
  const { isBusy, setback, send } = useAction(onClose);
  if (setback) return <SetbackDialog setback={setback} onClose={onClose} />;
  const action = (
    <SingleButton
      className={`button ${deletes ? 'danger' : 'primary'}`}
      disabled={!request}
      onClick={() => request && send(request)}
    >
      {verb}
    </SingleButton>
  );
  return (
    <Dialog title={title} onClose={onClose} action={isBusy ? undefined : action}>
      {children}
      {isBusy && (
        <Notice level="info" title="Working on it">
          Closing this does not stop it. Its result will be under Actions.
        </Notice>
      )}
    </Dialog>
  );
}

export function SetbackDialog({ setback, onClose }: { setback: Setback; onClose: () => void }): ReactNode {
  return 'failure' in setback ? (
    <Dialog title="That did not work" onClose={onClose}>
      <FailureNotice failure={setback.failure} />
    </Dialog>
  ) : (
    <Dialog title={setback.done} onClose={onClose}>
      <Warnings warnings={setback.warnings} />
    </Dialog>
  );
}
