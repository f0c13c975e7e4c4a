import { WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import type { Connections } from '../connectors/connections.ts';
import { LugeError } from '../core/errors.ts';
import { Roster } from '../recipients/roster.ts';
import { unknownScope } from '../scheduler/check-scope.ts';
import type { DestinationUpkeep, UpkeepInput } from '../scheduler/destination-upkeep.ts';
import { describeScope } from '../scheduler/scope.ts';
import { taskQueue, upkeepWorkflowId } from '../scheduler/workflow-ids.ts';
import { lakeFormatOf, receives } from '../settings/destination.ts';
import type { Temporal } from '../worker/temporal.ts';
import { clientError } from './client-error.ts';
import type { ShareClient } from './share-client.ts';

/** Compacts or purges one destination of a running share, and waits for a worker to have done so. */
export class UpkeepClient {
  constructor(
    private readonly temporal: Temporal,
    private readonly share: ShareClient,
    private readonly connections: () => Promise<Connections>,
    private readonly destination: string,
  ) {}

  async compact(table?: string): Promise<DestinationUpkeep> {
    const { destination } = this;
    if (!(await this.requireKnown(table)).isFolder)
      throw new LugeError(
        'usage',
        `Destination "${destination}" is a lake or a database, and has no increments to compact.`,
        'A lake joins its small files by itself, and "keepHistory" says how long its old versions stay.',
      );
    await this.requireNotPaused(table);
    return this.run('compact', table);
  }

  async takeBack(table?: string): Promise<DestinationUpkeep> {
    const scope = { table, destination: this.destination };
    await this.requireKnown(table);
    await this.requireNotPaused(table);
    await this.share.backfill(scope);
    await this.requireNotPaused(table);
    const upkeep = await this.run('drop-past', table);
    // The share learns only by looking that its recovery tables are gone.
    if (upkeep.purged.some(({ removed }) => removed.table)) await this.share.sync(scope);
    return upkeep;
  }

  /** It leaves the destination paused. */
  async purge(): Promise<DestinationUpkeep> {
    await this.requireKnown();
    await this.share.request('pause', { destination: this.destination }, { untilIdle: true });
    return this.run('purge');
  }

  /** Refuses a destination that the running share lacks, and a table that it does not get. */
  async requireKnown(table?: string): Promise<{ isFolder: boolean }> {
    const { destination } = this;
    await this.share.requireRunning();
    const roster = await Roster.read(await this.connections(), (await this.share.heldSettings()).share);
    const { tables, destinations } = roster.share;
    const settings = Object.hasOwn(destinations, destination) ? destinations[destination] : undefined;
    if (
      !settings ||
      (table !== undefined && !(Object.hasOwn(tables, table) && receives(settings, table, roster.share)))
    )
      throw unknownScope(roster.share, { table, destination });
    return roster.use((connections) =>
      Promise.resolve({
        isFolder: !connections.canBe('target', settings.connection) && !lakeFormatOf(settings),
      }),
    );
  }

  private async requireNotPaused(table?: string): Promise<void> {
    const scope = { table, destination: this.destination };
    const { destinations } = await this.share.status(scope);
    if (!destinations.some(({ health }) => health.reasons.includes('paused'))) return;
    throw new LugeError(
      'paused',
      `${describeScope(this.share.name, scope)} is paused, or one of its tables is.`,
      'Resume it first, or name a table that is not paused.',
    );
  }

  /** Upkeep that is under way, as after a command was cut off, ends first. */
  private async run(work: UpkeepInput['work'], table?: string): Promise<DestinationUpkeep> {
    const { workflow } = this.temporal.client;
    const { destination } = this;
    const workflowId = upkeepWorkflowId(this.share.name, destination);
    for (;;) {
      const { share } = await this.share.heldSettings();
      const args = [{ share, destination, work, table } satisfies UpkeepInput];
      try {
        return (await workflow.execute('tendDestination', {
          workflowId,
          taskQueue,
          args,
        })) as DestinationUpkeep;
      } catch (error) {
        if (!(error instanceof WorkflowExecutionAlreadyStartedError))
          throw clientError(error, this.share.name);
        await workflow
          .getHandle(workflowId)
          .result()
          .catch(() => {});
      }
    }
  }
}
