import { setTimeout } from 'node:timers/promises';
import { ActionRecord, latestActions, type RecordedAction } from '../client/action-record.ts';
import type { LugeClient } from '../client/luge-client.ts';
import type { Connections } from '../connectors/connections.ts';
import { LugeError, toFailure, type Failure } from '../core/errors.ts';

/** The means to reach a share's record, which last only as long as one request. */
interface Reach {
  readonly client: LugeClient;
  readonly connections: Connections;
}

/** How long the store is waited for, in milliseconds: before an action, and otherwise. */
const patience = { before: 1500, usual: 5000 };

/**
 * A server's way to its shares' records of actions. A store that is down must not keep a share from being paused, so
 * what cannot be written waits here, and goes with the next write or read.
 */
export class ActionLog {
  private readonly waiting = new Map<string, readonly RecordedAction[]>();
  private readonly turns = new Map<string, Promise<unknown>>();

  /** Gives why the store does not have it yet, if so. */
  add(reach: Reach, share: string, action: RecordedAction): Promise<Failure | undefined> {
    this.waiting.set(share, latestActions(this.waiting.get(share) ?? [], [action]));
    return failureOf(
      reach,
      this.flush(reach, share),
      action.outcome === 'begun' ? patience.before : undefined,
    );
  }

  /** Newest first. With a failure, some may be missing, and some are only in this process. */
  async list(reach: Reach, share: string): Promise<{ actions: RecordedAction[]; failure?: Failure }> {
    let stored: RecordedAction[] = [];
    const read = async (): Promise<void> => void (stored = await (await recordOf(reach, share)).read());
    const unwritten = await failureOf(reach, this.flush(reach, share));
    const waiting = this.waiting.get(share) ?? [];
    const failure = (await failureOf(reach, read())) ?? unwritten;
    return { actions: latestActions(stored, waiting), failure };
  }

  /** One at a time, so that an action's start is never written over its result. */
  private flush(reach: Reach, share: string): Promise<void> {
    const write = async (): Promise<void> => {
      const actions = this.waiting.get(share) ?? [];
      if (actions.length === 0) return;
      await (await recordOf(reach, share)).write(actions);
      const left = (this.waiting.get(share) ?? []).filter((action) => !actions.includes(action));
      this.waiting.set(share, left);
    };
    const turn = (this.turns.get(share) ?? Promise.resolve()).then(write, write);
    this.turns.set(share, turn);
    return turn;
  }
}

async function recordOf({ client, connections }: Reach, share: string): Promise<ActionRecord> {
  return ActionRecord.open(connections, (await client.share(share).heldSettings()).share);
}

async function failureOf(
  { connections }: Reach,
  work: Promise<void>,
  patienceMs = patience.usual,
): Promise<Failure | undefined> {
  const tooSlow = async (): Promise<never> => {
    await setTimeout(patienceMs, undefined, { ref: false });
    throw new LugeError('unavailable', 'The store did not answer in time.', 'Check that it can be reached.');
  };
  try {
    await Promise.race([work, tooSlow()]);
    return undefined;
  } catch (error) {
    const { code, message, hint } = toFailure(error);
    return { code, message: connections.redact(message), hint: connections.redact(hint) };
  }
}
