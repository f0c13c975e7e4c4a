import type { ReactNode } from 'react';
import { Icon } from './icon.tsx';

interface Props {
  readonly level: 'info' | 'warning' | 'error';
  readonly title: ReactNode;
  readonly children?: ReactNode;
  readonly actions?: ReactNode;
  /** While it shows, what the page says may no longer hold, so nothing on it is green. */
  readonly castsDoubt?: boolean;
}

export function Notice({ level, title, children, actions, castsDoubt }: Props): ReactNode {
  return (
    <div
      className={`notice ${level} ${castsDoubt ? 'casts-doubt' : ''}`}
      role={level === 'error' ? 'alert' : 'status'}
    >
      <Icon name={level} />
      <div className="notice-text">
        <strong>{title}</strong>
        {children && <div>{children}</div>}
      </div>
      {actions}
    </div>
  );
}
