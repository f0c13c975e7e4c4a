import { useLayoutEffect, type KeyboardEvent, type ReactNode } from 'react';
import { Icon } from './icon.tsx';
import { useFloatingBox } from './use-floating-box.ts';

export interface Option<Value extends string> {
  readonly value: Value;
  readonly title: string;
  readonly note?: string;
  readonly tag?: string;
  readonly tip?: string;
}

interface Props<Value extends string> {
  readonly id: string;
  readonly label: string;
  readonly anchor: HTMLElement;
  readonly options: readonly Option<Value>[];
  readonly chosen: readonly Value[];
  readonly isMultiple?: boolean;
  readonly onPick: (value: Value) => void;
  readonly onClose: () => void;
  /** The focus has gone elsewhere. */
  readonly onLeave: () => void;
}

export function OptionList<Value extends string>(props: Props<Value>): ReactNode {
  const { id, label, anchor, options, chosen, isMultiple, onPick, onClose, onLeave } = props;
  const { attach, element: list, style } = useFloatingBox(anchor, ['bottom-start', 'top-start']);
  const focus = (index: number): void => (list.current?.children[index] as HTMLElement | undefined)?.focus();

  useLayoutEffect(() => {
    focus(
      Math.max(
        0,
        options.findIndex(({ value }) => chosen.includes(value)),
      ),
    );
    const leave = ({ target }: Event): unknown => list.current?.contains(target as Node) || onLeave();
    addEventListener('wheel', leave);
    return () => removeEventListener('wheel', leave);
  }, []);

  function onKeyDown(event: KeyboardEvent, index: number, value: Value): void {
    const { key } = event;
    const moves: Record<string, number> = {
      ArrowDown: index + 1,
      ArrowUp: index - 1,
      Home: 0,
      End: options.length - 1,
    };
    const starting = options.flatMap(({ title }, at) => (title.toLowerCase().startsWith(key) ? at : []));
    if (key !== 'Tab') event.preventDefault();
    if (key === 'Escape' || key === 'Tab') onClose();
    else if (key === 'Enter' || key === ' ') onPick(value);
    else focus(moves[key] ?? starting.find((at) => at > index) ?? starting[0] ?? index);
  }

  return (
    <div
      ref={attach}
      id={id}
      className="options"
      role="listbox"
      aria-label={label}
      aria-multiselectable={isMultiple}
      tabIndex={-1}
      popover="manual"
      style={style}
      onBlur={({ currentTarget, relatedTarget }) => currentTarget.contains(relatedTarget) || onLeave()}
    >
      {options.map(({ value, title, note, tag, tip }, index) => (
        <div
          key={value}
          role="option"
          tabIndex={0}
          aria-selected={chosen.includes(value)}
          data-tip={tip}
          onPointerMove={({ currentTarget }) => currentTarget.focus({ preventScroll: true })}
          onClick={() => onPick(value)}
          onKeyDown={(event) => onKeyDown(event, index, value)}
        >
          <Icon name="check" />
          <span className="clipped">{title}</span> {tag && <span className="tag">{tag}</span>}{' '}
          {note && <small className="clipped">{note}</small>}
        </div>
      ))}
    </div>
  );
}
