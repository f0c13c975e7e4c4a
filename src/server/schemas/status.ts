// What the API says about shares at work. Times are ISO 8601.
import { z } from 'zod';
import { errorCodes, type ErrorCode } from '../../core/errors.ts';
import { methodNames } from '../../core/method.ts';
import { copyOutcomes } from '../../core/verification.ts';
import { reasonNames } from '../../scheduler/health.ts';
import type { ShareStatus } from '../../scheduler/status.ts';
import { tableSettings } from '../../settings/table.ts';

export const listOf = <Item extends z.ZodType>(item: Item): z.ZodReadonly<z.ZodArray<Item>> =>
  z.array(item).readonly();

export const time = z.iso.datetime();

export const failure = z.object({
  code: z.enum(Object.keys(errorCodes) as ErrorCode[]),
  message: z.string().describe('The cause'),
  hint: z.string().describe('The next step'),
});

export const delivered = z.object({
  kind: z.enum(['snapshot', 'increment']),
  rows: z.int(),
  bytes: z.int(),
  files: z.int(),
  durationMs: z.number(),
  bytesBilled: z.number().optional(),
});

const laneState = z.enum(['idle', 'queued', 'running', 'paused', 'failed']);

const health = z.object({
  upToDate: z.boolean(),
  reasons: listOf(z.enum(reasonNames)).describe('Why it is not, gravest first'),
  since: time.optional().describe('When it was last known to be right, if it is not up to date'),
});

const retrying = failure.optional().describe('Why the last try failed, of work that is being tried again');

const lane = z.object({
  name: z.string(),
  health,
  retrying,
  state: laneState,
  failure: failure.optional(),
  warnings: listOf(z.string()),
  workflowId: z.string().optional(),
});

const copy = z.object({ destination: z.string().optional().describe("Absent for the share's own folder") });
const repairable = copy.extend({ repaired: z.boolean().optional() });

const verification = z.object({
  at: time,
  rows: z.int().optional().describe("The source's rows, where it was read"),
  copies: z.partialRecord(z.enum(copyOutcomes), z.int()),
  details: listOf(
    z.discriminatedUnion('kind', [
      copy.extend({ kind: z.literal('same') }),
      repairable.extend({ kind: z.literal('differs'), missing: z.int(), extra: z.int(), changed: z.int() }),
      repairable.extend({ kind: z.literal('damaged'), faults: z.int(), first: z.string() }),
      repairable.extend({ kind: z.literal('uncompared'), reason: z.string() }),
      copy.extend({ kind: z.literal('skipped'), reason: z.string() }),
      copy.extend({ kind: z.literal('failed'), failure }),
    ]),
  ),
});

const tableStatus = lane.extend({
  method: z.enum(methodNames),
  entry: z.int().optional().describe("The last entry of the table's log"),
  version: z.int().optional(),
  versionReason: z.string().optional(),
  cursor: listOf(z.string().nullable()).optional(),
  deliveredAt: time.optional(),
  retainedUntil: z.string().optional().describe('When the source forgets the changes not yet delivered'),
  audit: z
    .object({
      at: time,
      gone: z.int().describe('Kept rows that the source no longer has'),
      edited: z.int().describe('Rows that were edited in the source, and not delivered again'),
    })
    .optional()
    .describe("The last look at what lies below the table's cursor"),
  checkedAt: time.optional().describe('When the folder was last known to equal the source'),
  lastDelivery: delivered.optional(),
  verification: verification.optional().describe('The last one, with earlier faults where it did not look'),
  late: z.boolean().optional().describe('A copy has not been current for longer than "freshness"'),
  folder: z
    .object({ health, unweighedSince: time.optional() })
    .optional()
    .describe('What recipients follow, in a share that has any'),
});

const destinationTable = lane.extend({
  behindSince: time.optional(),
  heldBack: listOf(z.string())
    .optional()
    .describe('Columns that it does not get until its settings allow them'),
  recoveries: listOf(
    z.object({
      table: z.string(),
      rows: z.int(),
      reasons: listOf(z.string()),
      mainIsBehind: z.boolean().optional(),
    }),
  ),
});

const destination = z.object({
  tablesBehind: z.int(),
  tablesDiverted: z.int(),
  name: z.string(),
  health,
  retrying,
  state: laneState,
  failure: failure.optional(),
  checkedAt: time.optional(),
});

const recipients = z
  .object({
    health,
    count: z.int(),
    reasons: z.partialRecord(z.enum(reasonNames), z.int()).describe('How many of them each reason holds for'),
    failures: listOf(z.object({ table: z.string().optional(), failure })).describe('What holds them all up'),
    awaitingParents: listOf(z.string()).describe('Tables that tenants get once their parents have synced'),
    pauses: listOf(z.object({ table: z.string().optional(), destination: z.string().optional() })),
    unlisted: failure.optional().describe('Why none of them is listed'),
  })
  .optional()
  .describe("All the share's recipients together, if it has any");

const next = z.string().optional().describe('The cursor of the next page');

const page = z
  .object({ total: z.int().describe('How many match, on all pages'), notUpToDate: z.int(), next })
  .optional()
  .describe('Where "destinations" is one page of them');

export const destinationStatus = destination.extend({ tables: listOf(destinationTable) });

const shareStatus = z.object({
  name: z.string(),
  health,
  revision: z.int(),
  paused: z.boolean(),
  schedule: z.string(),
  nextTickAt: time.optional(),
  refusal: z.string().optional(),
  wal: z
    .object({
      heldBytes: z.number().optional(),
      limitBytes: z.number().optional(),
      checkedAt: time.optional(),
      failure: failure.optional(),
    })
    .optional()
    .describe("What the source keeps for the share's replication slot"),
  inclusion: z
    .object({ tables: z.int(), warnings: listOf(z.string()), failure: failure.optional() })
    .optional()
    .describe('With "include": how many tables it has found, and why any that match are not shared'),
  tables: listOf(tableStatus),
  destinations: listOf(destinationStatus),
  recipients,
  page,
}) satisfies z.ZodType<ShareStatus>;

export const trouble = z.object({
  level: z.enum(['error', 'warning']),
  message: z.string(),
  hint: z.string().optional(),
  table: z.string().optional(),
  destination: z.string().optional(),
  others: z.int().describe('How many more tables or destinations have the same'),
  workflowId: z.string(),
  remedy: z
    .discriminatedUnion('kind', [
      z.object({ kind: z.enum(['repair', 'fold', 'accept']) }),
      z.object({ kind: z.literal('allow'), columns: listOf(z.string()) }),
    ])
    .optional()
    .describe('The operation that mends it, for the table and destination that it names'),
});

const summary = shareStatus
  .pick({ paused: true, schedule: true, nextTickAt: true, recipients: true, page: true })
  .extend({
    health: z.enum(['healthy', 'syncing', 'waiting', 'warning', 'failing', 'paused']),
    copies: health.describe('The health of all its copies, summed up'),
    hasWorker: z.boolean(),
    tables: z.int(),
    freshAsOf: time.optional().describe('Every copy was current at this time or later'),
    deliveredAt: time.optional(),
    destinations: listOf(destination.extend({ behindSince: time.optional() })),
    troubles: listOf(trouble).describe('In a list of shares, only the first 20'),
    troubleCount: z.int(),
  });

export const system = z.object({
  hasWorker: z.boolean(),
  isReadOnly: z.boolean().describe('The call came with the read-only token'),
  workflowsUrl: z.string().optional().describe("The list of workflows in Temporal's own UI"),
});

export const shareList = z.object({
  shares: listOf(z.object({ name: z.string(), summary: summary.optional(), failure: failure.optional() })),
  next,
});

export const shareView = z.object({ summary, status: shareStatus });

export const tableView = z.object({
  settings: tableSettings,
  status: tableStatus,
  copies: health.describe('The health of all its copies, summed up'),
  progress: z
    .object({ step: z.string().optional(), rows: z.int().optional(), retrying: z.string().optional() })
    .optional(),
  destinations: listOf(destinationTable.extend({ checkedAt: time.optional() })),
  recipients,
  page,
  troubles: listOf(trouble),
});

export type Trouble = z.output<typeof trouble>;
export type Summary = z.output<typeof summary>;
export type System = z.output<typeof system>;
export type ShareList = z.output<typeof shareList>;
export type ShareView = z.output<typeof shareView>;
export type TableView = z.output<typeof tableView>;
