// What webhooks are told. An event holds names, counts and messages, and never a row's values.
import type { Failure } from './errors.ts';
import type { Delivered, Recovery } from './outcomes.ts';
import type { Verification } from './verification.ts';
import type { VersionReason } from './version-reason.ts';

/** Tables that failed in the same way at once share an event. None are named where a whole destination failed. */
interface FailureData {
  readonly tables: readonly string[];
  readonly destination?: string;
  readonly failure: Failure;
}

interface DataByType {
  'delivery.published': {
    readonly table: string;
    readonly version?: number;
    readonly entry: number;
  } & Delivered;
  'destination.updated': {
    readonly table: string;
    readonly destination: string;
    readonly deliveries: number;
    readonly rows: number;
  };
  'backfill.automatic': { readonly table: string; readonly version?: number; readonly reason: VersionReason };
  'recovery.created': { readonly table: string; readonly destination: string; readonly recovery: Recovery };
  'failure.started': FailureData;
  'failure.ended': FailureData;
  'lateness.started': { readonly table: string; readonly freshness: string; readonly since: string };
  'lateness.ended': { readonly table: string };
  'verification.failed': { readonly table: string; readonly verification: Verification };
}

export const eventTypes = [
  'delivery.published',
  'destination.updated',
  'backfill.automatic',
  'recovery.created',
  'failure.started',
  'failure.ended',
  'lateness.started',
  'lateness.ended',
  'verification.failed',
] as const satisfies readonly (keyof DataByType)[];

export type NewEvent = {
  [Type in (typeof eventTypes)[number]]: { readonly type: Type; readonly data: DataByType[Type] };
}[(typeof eventTypes)[number]];

export type ShareEvent = NewEvent & {
  /** The same at every attempt to send it. */
  readonly id: string;
  /** When it happened: ISO 8601. */
  readonly timestamp: string;
};

/** Events on their way to one webhook. */
export interface WebhookBatch {
  readonly share: string;
  /** The connection's name. */
  readonly webhook: string;
  /** Where the share's roster is, as the connection may be a recipient's own. */
  readonly home?: { readonly name: string; readonly store?: string; readonly prefix?: string };
  readonly events: readonly ShareEvent[];
}

/** The newest events that fit in a workflow's state. */
export function newestThatFit<T>(items: readonly T[], bytes: number): T[] {
  let total = 0;
  const firstDropped = items.findLastIndex((item) => (total += JSON.stringify(item).length) > bytes);
  return items.slice(firstDropped + 1);
}
