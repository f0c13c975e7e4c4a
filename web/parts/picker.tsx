import { useId, useRef, useState, type ReactNode } from 'react';
import { Icon } from './icon.tsx';
import { OptionList, type Option } from './option-list.tsx';

interface Props<Value extends string> {
  readonly label: string;
  /** Called only once the list opens, as a catalog shows many pickers. */
  readonly options: () => readonly Option<Value>[];
  readonly chosen: readonly Value[];
  readonly onPick: (value: Value) => void;
  /** Stays open, for more to be picked. */
  readonly isMultiple?: boolean;
  readonly isWrong?: boolean;
  readonly isDisabled?: boolean;
  readonly tip?: string;
  readonly children: ReactNode;
}

export function Picker<Value extends string>(props: Props<Value>): ReactNode {
  const { label, options, chosen, onPick, isMultiple, isWrong, isDisabled, tip, children } = props;
  const [anchor, setAnchor] = useState<HTMLElement>();
  const button = useRef<HTMLButtonElement>(null);
  const id = useId();
  const open = (): void => setAnchor(button.current ?? undefined);
  function close(): void {
    setAnchor(undefined);
    button.current?.focus({ preventScroll: true });
  }
  return (
    <>
      <button
        ref={button}
        className="picker"
        role="combobox"
        aria-label={label}
        aria-expanded={anchor !== undefined}
        aria-controls={anchor && id}
        aria-invalid={isWrong}
        disabled={isDisabled}
        data-tip={anchor ? undefined : tip}
        onMouseDown={(event) => anchor && event.preventDefault()}
        onClick={anchor ? close : open}
        onKeyDown={(event) => {
          if (event.key !== 'ArrowDown') return;
          event.preventDefault();
          open();
        }}
      >
        <span className="clipped">{children}</span>
        <Icon name="down" />
      </button>
      {anchor && (
        <OptionList
          {...{ id, label, anchor, chosen, isMultiple }}
          options={options()}
          onPick={(value) => {
            onPick(value);
            if (!isMultiple) close();
          }}
          onClose={close}
          onLeave={() => setAnchor(undefined)}
        />
      )}
    </>
  );
}
