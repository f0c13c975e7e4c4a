import type { Job } from '../../../../core/job.ts';
import type { ChangeLog, DecodedLog, LoggedTable, LogPosition } from '../../../change-log.ts';
import type { ReadPlan } from '../../../source.ts';
import { Database } from '../../database.ts';
import type { ServerSettings } from '../../settings.ts';
import { relationOf, requireReadable } from '../relation.ts';
import { decode } from './decode.ts';
import { wouldFailWrites } from './fitness.ts';
import { dropPublication, publishedTables, unpublish } from './publication.ts';
import { advanceSlot, dropSlot, findSlot } from './slot.ts';
import { awaitWriters, publishWithSlot } from './start.ts';

/** The first advance after a long stretch frees little of it, and a second the rest. That reads it all again. */
const worthAnotherAdvance = 256 * 2 ** 20;

/** Logical decoding with `pgoutput`: one publication and one slot for a share. */
export class PostgresChangeLog implements ChangeLog {
  /** Syncs hold the pool's connections while they wait for the log, so that has one of its own. */
  private readonly own: Database;

  constructor(
    private readonly pool: Database,
    settings: ServerSettings,
    private readonly share: string,
  ) {
    this.own = new Database({ ...settings, maxConnections: 1 }, pool.name);
  }

  async heldBytes({ signal }: Job): Promise<number | undefined> {
    return (await this.own.use(signal, (session) => findSlot(session, this.share)))?.heldBytes;
  }

  start(plan: ReadPlan, job: Job): Promise<LoggedTable> {
    requireReadable(relationOf(plan));
    return this.pool.use(job.signal, (session) => publishWithSlot(session, plan, job));
  }

  awaitWriters(plan: ReadPlan, job: Job): Promise<void> {
    return awaitWriters(this.pool, relationOf(plan), job);
  }

  decode(from: LogPosition | undefined, tables: readonly LoggedTable[], job: Job): Promise<DecodedLog> {
    return this.own.use(job.signal, (session) => decode({ session, share: this.share, from, tables, job }));
  }

  confirm({ offset }: LogPosition, { signal }: Job): Promise<void> {
    return this.own.use(signal, async (session) => {
      await advanceSlot(session, this.share, offset, signal);
      const { heldBytes = 0 } = (await findSlot(session, this.share)) ?? {};
      if (heldBytes > worthAnotherAdvance) await advanceSlot(session, this.share, offset, signal);
    });
  }

  stop(tables: readonly LoggedTable[], { signal }: Job): Promise<void> {
    return this.own.use(signal, async (session) => {
      for (const table of await publishedTables(session, this.share)) {
        const isHarmed =
          table.harmsNewPartitions || table.leaves.some((leaf) => wouldFailWrites(leaf, session));
        if (isHarmed || tables.some(({ id }) => id === table.oid))
          await unpublish(session, this.share, table);
      }
    });
  }

  giveUp({ signal }: Job): Promise<void> {
    return this.own.use(signal, (session) => dropSlot(session, this.share, signal));
  }

  async remove(job: Job): Promise<string | undefined> {
    await this.giveUp(job);
    return this.own.use(job.signal, (session) => dropPublication(session, this.share));
  }

  close(): Promise<void> {
    return this.own.close();
  }
}
