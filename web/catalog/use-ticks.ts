import { useCallback, useEffect, useState } from 'react';
import type { Row } from './rows.ts';

/** The tables that are selected for a bulk edit. */
export interface Ticks {
  readonly names: ReadonlySet<string>;
  readonly select: (rows: readonly Row[], isSelected: boolean) => void;
  readonly clear: () => void;
}

/** They outlast a search, and end with a save. */
export function useTicks(saves: number): Ticks {
  const [names, setNames] = useState<ReadonlySet<string>>(new Set());
  const select = useCallback<Ticks['select']>((rows, isSelected) => {
    const given = new Set(rows.map(({ name }) => name));
    setNames(
      (last) => new Set(isSelected ? [...last, ...given] : [...last].filter((name) => !given.has(name))),
    );
  }, []);
  const clear = (): void => setNames(new Set());
  useEffect(clear, [saves]);
  return { names, select, clear };
}
