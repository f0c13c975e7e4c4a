import { useId, type ReactNode } from 'react';
import type { Option } from './option-list.tsx';
import { Picker } from './picker.tsx';

export interface FieldLook {
  readonly title: string;
  readonly hint?: string;
  readonly isSecret?: boolean;
  /** It takes several lines. */
  readonly isLong?: boolean;
}

interface TextProps extends FieldLook {
  readonly value: string | undefined;
  readonly onChange: (value: string) => void;
}

export function TextField({ title, hint, isSecret, isLong, value = '', onChange }: TextProps): ReactNode {
  const id = useId();
  // A browser must not offer to keep a recipient's secret, or send it to a spelling service.
  const common = {
    id,
    value,
    spellCheck: false,
    autoComplete: 'off',
    'aria-describedby': hint && `${id}-hint`,
  };
  return (
    <div className="field">
      <label htmlFor={id}>{title}</label>
      {isLong ? (
        <textarea
          {...common}
          className={isSecret ? 'secret' : undefined}
          rows={2}
          onChange={({ target }) => onChange(target.value)}
        />
      ) : (
        <input
          {...common}
          type={isSecret ? 'password' : 'text'}
          onChange={({ target }) => onChange(target.value)}
        />
      )}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

interface ChoiceProps<Value extends string> {
  readonly title: string;
  readonly options: readonly Option<Value>[];
  readonly value: Value | undefined;
  readonly onChange: (value: Value) => void;
}

export function ChoiceField<Value extends string>({
  title,
  options,
  value,
  onChange,
}: ChoiceProps<Value>): ReactNode {
  return (
    <div className="field">
      <span aria-hidden>{title}</span>
      <Picker
        label={title}
        options={() => options}
        chosen={value === undefined ? [] : [value]}
        onPick={onChange}
      >
        {options.find((option) => option.value === value)?.title ?? <span className="muted">Choose…</span>}
      </Picker>
    </div>
  );
}

interface TickProps {
  readonly checked: boolean;
  readonly onChange: (checked: boolean) => void;
  readonly children: ReactNode;
}

export function Tick({ checked, onChange, children }: TickProps): ReactNode {
  return (
    <label className="labelled">
      <input type="checkbox" checked={checked} onChange={({ target }) => onChange(target.checked)} />
      {children}
    </label>
  );
}
