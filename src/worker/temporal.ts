import type { Client } from '@temporalio/client';
import type { ClientConnectConfig } from '@temporalio/envconfig';
import { join } from 'node:path';
import { lastingWorkers } from '../activities/lasting-workers.ts';
import { LugeError, messageOf } from '../core/errors.ts';
import { configuredServer } from './configured-server.ts';
import { EmbeddedServer } from './embedded-server.ts';

export interface ConnectOptions {
  /** For a process that stays. */
  readonly isLasting?: boolean;
  /** Keeps away from any server that the environment names. */
  readonly isPrivate?: boolean;
  /** Called while the embedded server starts, if it has to. */
  readonly whileStarting?: () => void;
}

/** A connection to the Temporal server that the environment names, or else to the one under `.luge/`. */
export class Temporal {
  /** Rejects once the embedded server has come back elsewhere: what answers at its old address is not ours. */
  readonly moved: Promise<never>;
  private watchdog?: NodeJS.Timeout;

  private constructor(
    readonly client: Client,
    readonly connectionOptions: ClientConnectConfig['connectionOptions'],
    /** Temporal's own web UI, where its address is known. */
    readonly uiUrl: string | undefined,
    private readonly embedded?: EmbeddedServer,
  ) {
    this.moved = new Promise((_, reject) => {
      const watch = async (): Promise<void> => {
        const server = await embedded?.revive().catch(() => undefined);
        if (!server || addressOf(server) === connectionOptions.address) return;
        const message = 'The Temporal server stopped, and another program has taken its port.';
        reject(new LugeError('unavailable', message, 'Run the command again.'));
      };
      if (embedded) this.watchdog = setInterval(() => void watch(), 2000).unref();
    });
    this.moved.catch(() => {});
  }

  static async connect(
    directory: string,
    { isLasting = false, isPrivate = false, whileStarting }: ConnectOptions = {},
  ): Promise<Temporal> {
    const configured = isPrivate ? undefined : configuredServer();
    if (configured) {
      return new Temporal(
        await reach(configured),
        configured.connectionOptions,
        process.env.LUGE_TEMPORAL_UI,
      );
    }
    const embedded = new EmbeddedServer(join(directory, '.luge'), isLasting);
    try {
      const server = await embedded.join(whileStarting);
      const options = { address: addressOf(server) };
      const client = await reach({ connectionOptions: options });
      return new Temporal(client, options, `http://127.0.0.1:${server.uiPort}`, embedded);
    } catch (error) {
      await embedded.leave().catch(() => {});
      throw error;
    }
  }

  get namespace(): string {
    return this.client.options.namespace;
  }

  /** Whether a worker that stays is running, in this process or another. */
  async hasWorker(): Promise<boolean> {
    return this.embedded ? this.embedded.hasWorker() : (await this.workers()).length > 0;
  }

  workers(): Promise<string[]> {
    return lastingWorkers(this.client);
  }

  async announceWorker(isRunning: boolean): Promise<void> {
    await this.embedded?.announceWorker(isRunning);
  }

  async close(): Promise<void> {
    clearInterval(this.watchdog);
    await this.client.connection.close();
    await this.embedded?.leave();
  }
}

function addressOf({ port }: { port: number }): string {
  return `127.0.0.1:${port}`;
}

/** As for Temporal's other clients. One page of a large share's history can pass gRPC's usual 4 MiB. */
const channelArgs = { 'grpc.max_receive_message_length': 128 * 2 ** 20 };

/** The SDK is not imported sooner, so that a server which has to be started does not wait for it. */
async function reach({ connectionOptions: options, namespace }: ClientConnectConfig): Promise<Client> {
  const { Client, Connection } = await import('@temporalio/client');
  try {
    return new Client({ connection: await Connection.connect({ ...options, channelArgs }), namespace });
  } catch (error) {
    const message = `Could not reach the Temporal server at ${options.address}: ${messageOf(error)}.`;
    throw new LugeError(
      'unavailable',
      message,
      'Check that it is running, and TEMPORAL_ADDRESS and its other settings.',
    );
  }
}
