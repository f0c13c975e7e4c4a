import type { Edits } from './edits.ts';
import type { Fault } from './faults.ts';
import type { Row } from './rows.ts';

interface Unsaved {
  readonly edits: Edits;
  readonly faults: ReadonlyMap<string, Fault>;
}

/** The first three filters go by what is saved, so that a row stays in place while it is edited. */
export const filters = {
  All: () => true,
  Shared: ({ isShared }) => isShared === true,
  'Not shared': ({ isShared }) => !isShared,
  Edited: ({ name }, { edits }) => edits.has(name),
  Incomplete: ({ name }, { faults }) => faults.has(name),
} satisfies Record<string, (row: Row, unsaved: Unsaved) => boolean>;

export type Filter = keyof typeof filters;

/** Every word must be in the table's name, here or in the source. */
export function search(rows: readonly Row[], text: string): Row[] {
  const words = text.toLowerCase().split(/\s+/);
  return rows.filter(({ name, from, source }) => {
    const names = `${name} ${from} ${source?.names.at(-1) ?? ''}`.toLowerCase();
    return words.every((word) => names.includes(word));
  });
}
