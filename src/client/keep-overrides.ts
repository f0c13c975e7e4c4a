import { setTimeout } from 'node:timers/promises';
import type { Connections } from '../connectors/connections.ts';
import { toFailure, type Failure } from '../core/errors.ts';
import type { RunningOverrides } from '../scheduler/overrides.ts';

const patience = 10_000;

const tooSlow: Failure = {
  code: 'unavailable',
  message: 'The store did not answer in time.',
  hint: 'Check that it can be reached.',
};

/**
 * Writes a share's pauses and edits to its store now, as no worker that could may be running. Gives the failure, if any:
 * a store that is down must not keep a share from being paused or edited.
 */
export async function keepOverridesNow(
  getConnections: () => Promise<Connections>,
  ask: () => Promise<RunningOverrides>,
): Promise<Failure | undefined> {
  let connections: Connections | undefined;
  const keep = async (): Promise<undefined> => {
    connections = await getConnections();
    await (await import('../overrides/keep.ts')).keepInStore(connections, ask);
  };
  try {
    return await Promise.race([keep(), setTimeout(patience, tooSlow, { ref: false })]);
  } catch (error) {
    const failure = toFailure(error);
    return { ...failure, message: connections?.redact(failure.message) ?? failure.message };
  }
}

export function describeNotKept(share: string, { message, hint }: Failure): string {
  return `${share}: its pauses and edits are not in its store yet, and would be lost with Temporal's database. ${message} ${hint}`;
}
