import type { Client } from '@temporalio/client';
import type { LiveConfig } from '../config/live-config.ts';
import { awaitAnyEnd } from './await-any-end.ts';
import { recallClocks, recordClocks } from './deadline-clocks.ts';
import { deliver, publish } from './deliver.ts';
import {
  awaitShare,
  endErasure,
  eraseFromDestinations,
  eraseFromStore,
  eraseRows,
  erasureStage,
  planRows,
} from './erasure.ts';
import { findTables } from './find-tables.ts';
import { follow, probeDestination } from './follow.ts';
import { keepOverrides } from './overrides.ts';
import { probeSource } from './probe-source.ts';
import { readRange } from './ranges.ts';
import { planRecipients, serveRecipients, splitTables } from './recipients.ts';
import { forgetSettings, recordSettings } from './settings-record.ts';
import { watchSlot } from './tracking.ts';
import { compact, removeVersions, tendDestination } from './upkeep.ts';
import { checkFiles, verify, verifyDestination } from './verify.ts';
import { announce, sendEvent } from './webhooks.ts';
import { wrap, type Activity } from './wrapper.ts';

const activities = {
  findTables,
  probeSource,
  deliver,
  /** Delivering, under a name that shows in the history that a new version begins. */
  backfill: deliver,
  readRange,
  publish,
  watchSlot,
  probeDestination,
  follow,
  /** Following, under a name that shows in the history that rows go to a recovery table. */
  divert: follow,
  planRecipients,
  splitTables,
  serveRecipients,
  verify,
  checkFiles,
  verifyDestination,
  compact,
  removeVersions,
  tendDestination,
  erasureStage,
  awaitShare,
  planRows,
  eraseRows,
  eraseFromStore,
  eraseFromDestinations,
  endErasure,
  announce,
  sendEvent,
  recordSettings,
  forgetSettings,
  keepOverrides,
  recallClocks,
  recordClocks,
  awaitAnyEnd,
};

export type { ScheduleActivities } from './schedule.ts';

export type Activities = {
  [Name in keyof typeof activities]: (typeof activities)[Name] extends Activity<infer Input, infer Output>
    ? (input: Input) => Promise<Output>
    : never;
};

export function createActivities(live: LiveConfig, client: Client): Activities {
  const wrapped = Object.entries(activities).map(([name, activity]) => [
    name,
    wrap(activity as Activity<unknown, unknown>, live, client),
  ]);
  return Object.fromEntries(wrapped) as Activities;
}
