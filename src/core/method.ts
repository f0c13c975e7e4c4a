import { deleteMark, type Column } from './column.ts';

export const methodNames = ['full', 'diff', 'append', 'update-append', 'change-tracking'] as const;

export type Method = (typeof methodNames)[number];

interface MethodFacts {
  readonly title: string;
  readonly needs: readonly ('key' | 'cursor')[];
  /** Whether a delivery holds at most one row for a key, with a delete mark, and later rows replace earlier. */
  readonly keyed: boolean;
  /** How rows that changed since the last delivery are found. */
  readonly increments: 'none' | 'hashes' | 'window' | 'changes';
  readonly explanation: string;
}

export const methods: Readonly<Record<Method, MethodFacts>> = {
  full: {
    title: 'Full',
    needs: [],
    keyed: false,
    increments: 'none',
    explanation: 'Reads the whole table, and delivers it as a new version whenever its content has changed.',
  },
  diff: {
    title: 'Diff',
    needs: ['key'],
    keyed: true,
    increments: 'hashes',
    explanation:
      'Compares the table with what was delivered, and delivers the rows that were inserted, changed or deleted.',
  },
  append: {
    title: 'Append only',
    needs: ['cursor'],
    keyed: false,
    increments: 'window',
    explanation: 'Delivers the rows that were added since the last sync. For rows that never change.',
  },
  'update-append': {
    title: 'Incremental',
    needs: ['key', 'cursor'],
    keyed: true,
    increments: 'window',
    explanation:
      'Delivers the rows that were added or updated since the last sync. The latest row of a key stands.',
  },
  'change-tracking': {
    title: 'Change tracking',
    needs: ['key'],
    keyed: true,
    increments: 'changes',
    explanation: "Delivers inserts, updates and hard deletes from the database's own record of changes.",
  },
};

export function isTracked({ method }: { readonly method: Method }): boolean {
  return methods[method].increments === 'changes';
}

/** Whether a hash of each row is kept, to compare the next read with. */
export function isIndexed({ method }: { readonly method: Method }): boolean {
  return methods[method].increments === 'hashes';
}

/** The columns of a delivery's files: the table's, and under a keyed method the delete mark. */
export function fileColumns({
  method,
  columns,
}: {
  method: Method;
  columns: readonly Column[];
}): readonly Column[] {
  return methods[method].keyed ? [...columns, deleteMark] : columns;
}
