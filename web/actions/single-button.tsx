import type { ComponentProps, ReactNode } from 'react';

/** Acts once for a double click or a held key, whose second press could land on what the first one brought up. */
export function SingleButton({ onClick, ...rest }: ComponentProps<'button'>): ReactNode {
  return (
    <button
      {...rest}
      onClick={(event) => event.detail < 2 && onClick?.(event)}
      onKeyDown={(event) => event.key === 'Enter' && event.repeat && event.preventDefault()}
    />
  );
}
