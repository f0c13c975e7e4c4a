// What a share's workflow and its recipients' planner tell each other. Nothing here grows with the recipients.
import type { Failure } from '../core/errors.ts';
import type { VerifyRequest } from '../core/verification.ts';
import type { Share } from '../settings/share.ts';
import type { Health, Reason } from './health.ts';
import type { LogEntry } from './log-entry.ts';
import type { Scope } from './scope.ts';

/** A request, as far as it concerns recipients. */
export interface RecipientRequest {
  /** The tickets that wait for it. */
  readonly firstTicket: number;
  readonly ticket: number;
  /** All of them when absent. */
  readonly tables?: readonly string[];
  readonly destination?: string;
  /** Without either, it is a sync. */
  readonly backfill?: string;
  readonly verify?: VerifyRequest;
  /** By the clock of the recipients' progress: when it was taken up, and the last work that it waits for. */
  readonly takenAt?: number;
  readonly upTo?: number;
}

/** Where a table's log stands. Tenants may have it only up to `settled`, and without that it waits: see settle.ts. */
export interface TableEntries {
  readonly head: LogEntry;
  readonly settled?: LogEntry;
}

export interface PlanInput {
  readonly share: Share;
  /** Those that the workflow has heard of. */
  readonly tables: Readonly<Record<string, TableEntries>>;
  readonly pauses: readonly Scope[];
  readonly requests: readonly RecipientRequest[];
  /** The ids of the tasks that are running. Whatever another had claimed is free again. */
  readonly running: readonly string[];
  readonly failed: readonly FailedTask[];
}

export interface FailedTask {
  readonly id: string;
  readonly failure: Failure;
}

/** One child workflow's work: splitting the tables among tenants, or serving a batch of recipients. */
export interface RecipientTask {
  readonly id: string;
  readonly kind: 'split' | 'serve';
}

/** What the task is to do is in the recipients' progress, under its id. */
export interface TaskInput {
  readonly share: Share;
  readonly id: string;
}

export interface RecipientPlan {
  readonly start: readonly RecipientTask[];
  /** The ids of tasks whose work has been paused or edited. */
  readonly stop: readonly string[];
  /** Those of the input, in order, with null for each that is done. */
  readonly requests: readonly (RecipientRequest | null)[];
  /** The destinations in requests and pauses that the share does not have. */
  readonly unknown: readonly string[];
  readonly summary: RecipientSummary;
  /** When to plan again for work in hand, and for work that has failed. Epoch milliseconds. */
  readonly nextAt?: number;
  readonly retryAt?: number;
}

export interface RecipientSummary {
  readonly count: number;
  /** Of their copies, taking the tables' folders as they are. */
  readonly health: Health;
  /** How many recipients each reason holds for. */
  readonly reasons: Readonly<Partial<Record<Reason, number>>>;
  readonly tables: Readonly<Record<string, TableSummary>>;
}

export interface TableSummary {
  /** The last entry of its log that has been weighed for every recipient. */
  readonly weighed?: LogEntry;
  /** Since when one of them has been behind. */
  readonly behindSince?: number;
  /** Why it could not be split among tenants. */
  readonly failure?: Failure;
}

/** All that the workflow keeps about recipients. */
export interface RecipientsState {
  /** Whether anything has happened since the last plan began. */
  isDue: boolean;
  requests: readonly RecipientRequest[];
  running: readonly { readonly id: string; readonly stopping?: 'due' | 'cancelled' }[];
  failed: readonly FailedTask[];
  /** Absent from an edit of the settings or the roster until the next plan. */
  isSummaryCurrent?: boolean;
  summary?: RecipientSummary;
  /** Why the last plan could not be made. */
  failure?: Failure;
  nextAt?: number;
  retryAt?: number;
}
