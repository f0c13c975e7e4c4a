import type { ReactNode } from 'react';

/** The ids of the bars that a row can skip to. */
export type Bar = 'bulk-bar' | 'save-bar';

function focusBar(id: Bar): void {
  const bar = document.getElementById(id);
  (
    bar?.querySelector<HTMLElement>('.primary:enabled') ?? bar?.querySelector<HTMLElement>('button:enabled')
  )?.focus();
}

/** Seen only when the keyboard reaches it. It spares the way through every other row. */
export function SkipButton({ to, children }: { to: Bar; children: string }): ReactNode {
  return (
    <button className="button skip" onClick={() => focusBar(to)}>
      {children}
    </button>
  );
}
