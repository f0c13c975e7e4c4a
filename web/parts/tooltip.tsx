import { useEffect, useState, type ReactNode } from 'react';
import { useFloatingBox } from './use-floating-box.ts';

/** The page's one tooltip. It shows the `data-tip` of whatever is pointed at, or reached by keyboard. */
export function Tooltip(): ReactNode {
  const [owner, setOwner] = useState<HTMLElement | null>(null);

  useEffect(() => {
    const ended = new AbortController();
    const on = (types: string[], listener: (target: Element, event: Event) => void): void =>
      types.forEach((type) =>
        document.addEventListener(type, (event) => listener(event.target as Element, event), {
          capture: true,
          signal: ended.signal,
        }),
      );
    const reach = (target: Element): void => setOwner(target.closest<HTMLElement>('[data-tip]'));
    on(['pointermove'], reach);
    on(['focusin'], (target) => target.matches(':focus-visible') && reach(target));
    on(['click', 'wheel'], () => setOwner(null));
    on(['keydown'], (_, event) => (event as KeyboardEvent).key === 'Escape' && setOwner(null));
    return () => ended.abort();
  }, []);

  useEffect(() => {
    owner?.setAttribute('aria-describedby', 'tooltip');
    return () => owner?.removeAttribute('aria-describedby');
  }, [owner]);

  const text = owner?.isConnected && owner.dataset.tip;
  return text && <Tip key={text} owner={owner} text={text} />;
}

/** Beside an option's list, so that the list stays readable, and under anything else. */
function Tip({ owner, text }: { owner: HTMLElement; text: string }): ReactNode {
  const list = owner.closest('[role="listbox"]');
  const sides = list ? (['right-start', 'left-start'] as const) : [];
  const { attach, style } = useFloatingBox(list ?? owner, [...sides, 'bottom-start', 'top-start']);
  return (
    <div ref={attach} id="tooltip" role="tooltip" popover="manual" style={style}>
      {text}
    </div>
  );
}
