import { useEffect, useRef, type FocusEvent, type RefObject } from 'react';

interface KeptFocus {
  readonly ref: RefObject<HTMLElement | null>;
  readonly tabIndex: number;
  readonly onFocus: (event: FocusEvent<HTMLElement>) => void;
}

/**
 * Props for the catalog's card. A bar that goes takes the focus with it, so whenever `bars` changes a lost focus is put
 * back where it last was in the table, or else on the card.
 */
export function useKeptFocus(bars: string): KeptFocus {
  const ref = useRef<HTMLElement>(null);
  const last = useRef<{ any?: HTMLElement; inTable?: HTMLElement }>({});
  useEffect(() => {
    const { any, inTable } = last.current;
    if (!any || document.activeElement !== document.body) return;
    inTable?.focus();
    if (document.activeElement === document.body) ref.current?.focus();
  }, [bars]);
  return {
    ref,
    tabIndex: -1,
    onFocus({ target }) {
      last.current.any = target;
      if (target.matches('table :is(input, .picker)')) last.current.inTable = target;
    },
  };
}
