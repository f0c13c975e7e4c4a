import { autoUpdate, flip, offset, shift, size, useFloating, type Placement } from '@floating-ui/react-dom';
import { useLayoutEffect, type CSSProperties, type RefObject } from 'react';

interface FloatingBox {
  /** For the element's `ref`. */
  readonly attach: (element: HTMLDivElement | null) => void;
  readonly element: RefObject<HTMLElement | null>;
  readonly style: CSSProperties;
}

/** The least room between a box and the edge of the screen. */
const padding = 8;

/**
 * Shows an element that has `popover="manual"` by its anchor, on the first of the sides where it fits. As a popover it
 * lies above dialogs, and nothing clips it. Its styles can read `--anchor-width`, `--room-x` and `--room-y`.
 */
export function useFloatingBox(anchor: Element, [placement, ...others]: readonly Placement[]): FloatingBox {
  const { refs, floatingStyles } = useFloating({
    elements: { reference: anchor },
    strategy: 'fixed',
    placement,
    whileElementsMounted: autoUpdate,
    middleware: [
      offset(4),
      flip({ fallbackPlacements: others, crossAxis: false, padding }),
      shift({ padding }),
      size({
        padding,
        apply({ elements: { floating }, rects, availableWidth, availableHeight }) {
          floating.style.setProperty('--anchor-width', `${rects.reference.width}px`);
          floating.style.setProperty('--room-x', `${availableWidth}px`);
          floating.style.setProperty('--room-y', `${availableHeight}px`);
        },
      }),
    ],
  });
  useLayoutEffect(() => refs.floating.current?.showPopover(), []);
  return { attach: refs.setFloating, element: refs.floating, style: floatingStyles };
}
