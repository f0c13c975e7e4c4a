import { useId, useLayoutEffect, useRef, type ReactNode } from 'react';

interface Props {
  readonly title: string;
  readonly children: ReactNode;
  /** What must be ticked before going ahead. */
  readonly consent?: ReactNode;
  /** The button that goes ahead. */
  readonly action?: ReactNode;
  /** The action has begun, and closing no longer cancels it. */
  readonly isUnderWay?: boolean;
  readonly onClose: () => void;
}

export function Dialog({ title, children, consent, action, isUnderWay, onClose }: Props): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing it gives the focus back.
    return () => element?.close();
  }, []);
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <h2 id={id}>{title}</h2>
      <div className="dialog-body" tabIndex={0}>
        {children}
      </div>
      <footer>
        {consent}
        <button className="button" onClick={onClose}>
          {action && !isUnderWay ? 'Cancel' : 'Close'}
        </button>
        {action}
      </footer>
    </dialog>
  );
}
