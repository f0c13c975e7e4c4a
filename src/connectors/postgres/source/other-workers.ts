// Other workers read some of a table's pages, in the snapshot that the first has exported.
import { LugeError } from '../../../core/errors.ts';
import { digest } from '../../../system/digest.ts';
import type { RangePart, RangeReader } from '../../ranges.ts';
import type { ReadPlan } from '../../source.ts';
import type { Session } from '../session.ts';
import { continuityOf } from './continuity.ts';
import type { PageRange } from './page-ranges.ts';
import { relationOf, type Relation } from './relation.ts';
import { joinSnapshot } from './snapshot.ts';

export type LentPages = {
  readonly snapshot: string;
  /** Tells that the other worker finds the same table, on the same server. */
  readonly relation: string;
  readonly pages: readonly PageRange[];
};

export interface Lending {
  readonly snapshot: string;
  readonly relation: Relation;
  /** The ranges that no one has taken. Those that a worker fails to read come back. */
  readonly unread: PageRange[];
  readonly accept: (part: RangePart) => void;
  readonly signal: AbortSignal;
}

/** How many ranges a worker takes at once. Each time makes a file of its own, and is what a lost worker loses. */
const lentAtOnce = { least: 2, most: 16 };

/** In a row. A worker that was only busy gets a second chance. */
const mostFailures = 2;

/** Each worker takes less as less is left, so that all end at about the same time. */
export async function lendPages(readers: readonly RangeReader[], lending: Lending): Promise<void> {
  const { snapshot, unread, accept, signal } = lending;
  const relation = fingerprintOf(lending.relation);
  const lend = async (reader: RangeReader): Promise<void> => {
    for (let failures = 0; failures < mostFailures && unread.length > lentAtOnce.least;) {
      if (signal.aborted) return;
      const halfShare = Math.floor(unread.length / (readers.length + 1) / 2);
      const pages = unread.splice(-Math.min(Math.max(halfShare, lentAtOnce.least), lentAtOnce.most));
      const part = await reader({ snapshot, relation, pages } satisfies LentPages, signal);
      if (part) accept(part);
      else unread.push(...pages);
      failures = part ? 0 : failures + 1;
    }
  };
  await Promise.all(readers.map(lend));
}

/** In place of `takeSnapshot`, on the worker that was lent these pages. */
export async function joinLent(session: Session, plan: ReadPlan, lent: LentPages): Promise<Relation> {
  const relation = relationOf(plan);
  if (fingerprintOf(relation) !== lent.relation) {
    const message = `This worker finds another ${relation.sql} than the one that is being read.`;
    throw new LugeError('unavailable', message, 'Give every worker the same connections.');
  }
  await joinSnapshot(session, relation, lent.snapshot);
  return relation;
}

function fingerprintOf(relation: Relation): string {
  const { oid, members, policies, wholeGrant } = relation;
  return digest([continuityOf(relation), oid, members, policies, wholeGrant]);
}
