import type { Scope } from './scope.ts';

/** A share's pauses and edits at one moment. Every change of the pauses makes a new list, also one that undoes the last. */
export interface OverridesMark {
  readonly revision: number;
  readonly pauses: readonly Scope[];
}

export function markOf({ revision, pauses }: OverridesMark): OverridesMark {
  return { revision, pauses };
}

export function isAtMark({ revision, pauses }: OverridesMark, mark?: OverridesMark): boolean {
  return revision === mark?.revision && pauses === mark.pauses;
}
