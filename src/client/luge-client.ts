import { WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { searchAttributesFor } from '../activities/search-attributes.ts';
import type { Connections } from '../connectors/connections.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { LugeError } from '../core/errors.ts';
import { withRecordedTables } from '../discovery/table-record.ts';
import type { Overrides } from '../scheduler/overrides.ts';
import { shareWorkflowId, taskQueue } from '../scheduler/workflow-ids.ts';
import type { Share } from '../settings/share.ts';
import { Temporal } from '../worker/temporal.ts';
import { clientError } from './client-error.ts';
import { DestinationsClient } from './destinations-client.ts';
import { ShareClient } from './share-client.ts';
import { forWorkflow } from './workflow-settings.ts';

/** The typed way to talk to shares. A worker must be running for them to answer. */
export class LugeClient {
  private loaded?: Promise<Connections>;

  constructor(
    readonly temporal: Temporal,
    /** The config file's connections, which stay the caller's to close, or the path of that file. */
    private readonly config: Connections | string,
    /** How long a worker may take to answer a query, in milliseconds. */
    private readonly patience = 60_000,
  ) {}

  /** Finds Temporal as the command line does. `directory` is the config file's folder. */
  static async connect(directory = process.cwd(), configFile = 'luge.yaml'): Promise<LugeClient> {
    return new LugeClient(await Temporal.connect(directory), resolve(directory, configFile));
  }

  /** The config file's connections, for what a share keeps in its store. The file is read on first use. */
  async connections(): Promise<Connections> {
    if (typeof this.config !== 'string') return this.config;
    return (this.loaded ??= loadConnections(this.config).catch((error: unknown) => {
      this.loaded = undefined;
      throw error;
    }));
  }

  share(name: string): ShareClient {
    return new ShareClient(this.temporal, name, this.patience, () => this.connections());
  }

  /** Adds, changes and removes a running share's destinations. */
  destinations(share: string): DestinationsClient {
    return new DestinationsClient(this.temporal, this.share(share), () => this.connections());
  }

  /** The names of the running shares. Temporal's index lags a little, so names that are `expected` are looked up too. */
  async running(expected: readonly string[] = []): Promise<string[]> {
    const names = new Set(expected);
    const prefix = shareWorkflowId('');
    try {
      const query = `WorkflowType = 'share' AND ExecutionStatus = 'Running'`;
      for await (const { workflowId } of this.temporal.client.workflow.list({ query }))
        names.add(workflowId.slice(prefix.length));
    } catch (error) {
      throw clientError(error, '*');
    }
    const found = await mapConcurrently([...names].sort(), 8, async (name) =>
      (await this.share(name).isRunning()) ? [name] : [],
    );
    return found.flat();
  }

  /** The names of the other running shares. */
  async notAmong(shares: readonly Share[]): Promise<string[]> {
    return (await this.running()).filter((name) => !shares.some((share) => share.name === name));
  }

  /** With the pauses and edits that its store has kept. `force` gives up the edits. */
  async start(share: Share, { force = false } = {}): Promise<ShareClient> {
    const kept = await this.recall(share, force);
    const hold = (settings: Share): Promise<Share> => forWorkflow(() => this.connections(), settings);
    const written = kept?.share ?? share;
    const held = await hold(
      written.include ? await withRecordedTables(await this.connections(), written) : written,
    );
    const restored = kept && { pauses: kept.pauses, applied: kept.applied && (await hold(kept.applied)) };
    try {
      await this.temporal.client.workflow.start('share', {
        workflowId: shareWorkflowId(share.name),
        taskQueue,
        args: restored ? [held, undefined, restored] : [held],
        typedSearchAttributes: await searchAttributesFor(this.temporal.client, share.name),
      });
    } catch (error) {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw clientError(error, share.name);
      throw new LugeError(
        'conflict',
        `Share "${share.name}" is already running.`,
        'Change its settings with "luge apply".',
      );
    }
    return this.share(share.name);
  }

  /** A client with no config file, or with one that lacks the share's store, cannot look there. */
  private async recall(share: Share, force: boolean): Promise<Overrides | undefined> {
    if (typeof this.config === 'string' && !existsSync(this.config)) return undefined;
    const connections = await this.connections();
    if (!connections.has(share.store ?? share.source) || (await this.share(share.name).isRunning()))
      return undefined;
    return (await import('../overrides/recall.ts')).recallOverrides(connections, share, force);
  }

  async close(): Promise<void> {
    const loaded = await this.loaded?.catch(() => undefined);
    await Promise.all([loaded?.close(), this.temporal.close()]);
  }
}

async function loadConnections(file: string): Promise<Connections> {
  const config = await (await import('../config/load-config.ts')).loadConfig(file);
  const { Connections } = await import('../connectors/connections.ts');
  return new Connections(config.connections, config.directory);
}
