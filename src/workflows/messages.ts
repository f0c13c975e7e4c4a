// What a `share` workflow can be told and asked.
import { defineQuery, defineSignal, defineUpdate } from '@temporalio/workflow';
import type { ShareEvent } from '../core/events.ts';
import type { VerifyRequest } from '../core/verification.ts';
import type { Configuration, RunningSettings } from '../scheduler/configure.ts';
import type { RunningOverrides } from '../scheduler/overrides.ts';
import type { Receipt } from '../scheduler/report.ts';
import type { Scope } from '../scheduler/scope.ts';
import type { StatusRequest } from '../scheduler/share-status.ts';
import type { Report, ShareStatus } from '../scheduler/status.ts';

export type Action = 'pause' | 'resume' | 'sync' | 'backfill' | 'verify' | 'compact';

export const signals = {
  pause: defineSignal<[Scope?]>('pause'),
  resume: defineSignal<[Scope?]>('resume'),
  sync: defineSignal<[Scope?]>('sync'),
  backfill: defineSignal<[Scope?]>('backfill'),
  verify: defineSignal<[Scope?]>('verify'),
  compact: defineSignal<[Scope?]>('compact'),
} satisfies Record<Action, unknown>;

/** Tells a share that a destination was added to its store, or changed or removed there. */
export const rosterChanged = defineSignal('rosterChanged');

/** Tells a share that started without its search attributes that the server has them. */
export const makeSearchable = defineSignal('makeSearchable');

/** The signal that hands events to a `retryWebhook` workflow. */
export const unsentEvents = defineSignal<[readonly ShareEvent[]]>('unsentEvents');

export const queries = {
  status: defineQuery<ShareStatus, [StatusRequest?]>('status'),
  settings: defineQuery<RunningSettings>('settings'),
  overrides: defineQuery<RunningOverrides>('overrides'),
  version: defineQuery<unknown, [Scope?]>('version'),
  cursor: defineQuery<unknown, [Scope?]>('cursor'),
};

/** `repair` and `reader` are for `verify`. */
export interface Request extends Pick<VerifyRequest, 'repair' | 'reader'> {
  readonly action: Action;
  readonly scope: Scope;
  /** Whether to answer only once the work is done. */
  readonly wait: boolean;
  /** Makes `compact` leave out the rows of the erasure with this id, and do nothing else. */
  readonly erasure?: string;
  /** For `pause`: it is done only once the recipients' work has stopped too. */
  readonly untilIdle?: boolean;
}

/** Without a report the work is not done yet: send the receipt to `wait`. */
export interface Answer {
  readonly receipt: Receipt;
  readonly report?: Report;
}

export const updates = {
  /** Gives the new revision. */
  configure: defineUpdate<number, [Configuration]>('configure'),
  /** What the signal of that name does, but with an answer. */
  request: defineUpdate<Answer, [Request]>('request'),
  wait: defineUpdate<Answer, [Receipt]>('wait'),
};
