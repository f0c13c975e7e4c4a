// What verifying finds. Only `DifferingKeys` holds rows' values.
import type { Failure } from './errors.ts';
import { limits } from './limits.ts';
import { formatCount } from './quantities.ts';

export const differenceKinds = ['missing', 'extra', 'changed'] as const;

export type DifferenceKind = (typeof differenceKinds)[number];

/** Counts of rows. */
export type Differences = Readonly<Record<DifferenceKind, number>>;

/** The first keys of each kind, such as `id=7`. They are row data, and leave the worker only encrypted. */
export type DifferingKeys = Readonly<Record<DifferenceKind, readonly string[]>>;

/** Something wrong with a folder's files or its log. */
export interface Fault {
  readonly kind: 'missing' | 'altered' | 'extra' | 'log';
  readonly message: string;
}

/** How one copy of a table compares with what it should hold. */
export type Verdict =
  | { readonly kind: 'same' }
  | ({ readonly kind: 'differs'; readonly repaired?: boolean } & Differences)
  /** Its files are not as they were delivered, or its table is gone. `first` is the message of the first fault. */
  | { readonly kind: 'damaged'; readonly faults: number; readonly first: string; readonly repaired?: boolean }
  /** It should have been compared, and was not. A repair rebuilds it where the folder's files were damaged. */
  | { readonly kind: 'uncompared'; readonly reason: string; readonly repaired?: boolean }
  /** Its settings rule a comparison out. */
  | { readonly kind: 'skipped'; readonly reason: string }
  | { readonly kind: 'failed'; readonly failure: Failure };

/** Without a destination, it is about the share's own folder. */
export type CopyVerdict = Verdict & { readonly destination?: string };

/** One verification of a table. */
export interface Verification {
  /** ISO 8601. */
  readonly at: string;
  /** The source's rows. Absent where the source was not read. */
  readonly rows?: number;
  /** How many copies had each verdict. One that was repaired counts only as that. */
  readonly copies: Partial<Record<CopyOutcome, number>>;
  /** The copies that were not the same, worst first. A share of many tables keeps only the first few. */
  readonly details: readonly CopyVerdict[];
}

export const faultKinds = ['damaged', 'differs', 'failed', 'uncompared'] as const;
export const copyOutcomes = [...faultKinds, 'repaired', 'skipped', 'same'] as const;

type CopyOutcome = (typeof copyOutcomes)[number];

export interface VerifyRequest {
  readonly repair?: boolean;
  /** Destinations to repair even without `repair`, where one run answers several requests. */
  readonly repairOnly?: readonly string[];
  /** Compare only this destination with the folder, and leave the source alone. */
  readonly destination?: string;
  /** The public key of whoever waits for the keys that differ. Without one, none are kept. */
  readonly reader?: string;
}

export function verificationOf(
  verdicts: readonly CopyVerdict[],
  rows: number | undefined,
  now: number,
): Verification {
  const groups = copyOutcomes
    .map((outcome) => [outcome, verdicts.filter((verdict) => copyOutcomeOf(verdict) === outcome)] as const)
    .filter(([, group]) => group.length > 0);
  return {
    at: new Date(now).toISOString(),
    rows,
    copies: Object.fromEntries(groups.map(([outcome, group]) => [outcome, group.length])),
    details: groups.flatMap(([outcome, group]) => (outcome === 'same' ? [] : group)),
  };
}

/** A verification with the verdicts on more copies. All are counted, and the worst few described. */
export function withVerdicts(
  base: Verification | undefined,
  verdicts: readonly CopyVerdict[],
  now: number,
): Verification {
  const more = verificationOf(verdicts, undefined, now);
  const copies = { ...base?.copies };
  for (const outcome of copyOutcomes)
    if (more.copies[outcome]) copies[outcome] = (copies[outcome] ?? 0) + more.copies[outcome];
  const described = [...(base?.details ?? []), ...more.details.slice(0, limits.recipientVerdictsShown)];
  return { ...(base ?? more), copies, details: verificationOf(described, undefined, now).details };
}

/** Whether every copy whose settings allow a comparison was found right, or has been put right. */
export function hasPassed({ copies }: Verification): boolean {
  return faultKinds.every((kind) => !copies[kind]);
}

/** The result in a word or three. */
export function outcomeOf({ copies }: Verification): string {
  if (faultKinds.some((kind) => copies[kind] && kind !== 'uncompared')) return 'failed';
  if (copies.uncompared) return 'incomplete';
  if (copies.repaired) return 'repaired';
  return copies.skipped ? 'passed in part' : 'passed';
}

export function isFault(verdict: Verdict): boolean {
  return faultKinds.some((kind) => kind === copyOutcomeOf(verdict));
}

export function describeVerdict(verdict: Verdict): string {
  const repaired = copyOutcomeOf(verdict) === 'repaired' ? '; repaired' : '';
  switch (verdict.kind) {
    case 'same':
      return 'the same';
    case 'differs': {
      const found = differenceKinds.filter((kind) => verdict[kind] > 0);
      return found.map((kind) => `${formatCount(verdict[kind], 'row')} ${kind}`).join(', ') + repaired;
    }
    case 'damaged':
      return `${formatCount(verdict.faults, 'fault')}${repaired}: ${verdict.first}`;
    case 'uncompared':
    case 'skipped':
      return `not compared${repaired}: ${verdict.reason}`;
    case 'failed':
      return `could not be compared: ${verdict.failure.message}`;
  }
}

function copyOutcomeOf(verdict: Verdict): CopyOutcome {
  return 'repaired' in verdict && verdict.repaired ? 'repaired' : verdict.kind;
}
