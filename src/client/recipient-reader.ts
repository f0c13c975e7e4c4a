import type { Connections } from '../connectors/connections.ts';
import { toFailure } from '../core/errors.ts';
import { progressOf, type Progress } from '../recipients/progress.ts';
import { Roster } from '../recipients/roster.ts';
import { Standings } from '../recipients/standings.ts';
import { pausedError, unknownScope } from '../scheduler/check-scope.ts';
import type { Scope } from '../scheduler/scope.ts';
import type { ShareStatus } from '../scheduler/status.ts';
import { receives } from '../settings/destination.ts';
import { isPausedInSettings } from '../settings/paused.ts';
import type { Share } from '../settings/share.ts';
import type { Action } from '../workflows/messages.ts';
import type { Unread } from './with-recipients.ts';

/** Reads a share's recipients from its store, by the settings that its workflow has. */
export class RecipientReader {
  constructor(
    private readonly connections: () => Promise<Connections>,
    private readonly settings: Share,
  ) {}

  async standings(status: ShareStatus, scope: Scope): Promise<Standings | Unread> {
    let connections: Connections | undefined;
    try {
      connections = await this.connections();
      return await Standings.read(connections, this.settings, status, scope);
    } catch (error) {
      const failure = toFailure(error);
      const message = connections?.redact(failure.message) ?? failure.message;
      return { failure: { ...failure, message }, hasConfig: connections !== undefined };
    }
  }

  async progress(): Promise<Progress> {
    return (await progressOf(await this.connections(), this.settings)).read();
  }

  /** Refuses what the workflow would, if it knew its recipients' names and settings. */
  async requireUsable(action: Action, scope: Scope): Promise<void> {
    const { table, destination } = scope;
    if (destination === undefined) return;
    const isAmong = ({ destinations }: Share): boolean => Object.hasOwn(destinations, destination);
    const { share } =
      isAmong(this.settings) && !this.settings.tenantDefaults
        ? { share: this.settings }
        : await Roster.read(await this.connections(), this.settings);
    const isGiven = (name: string): boolean =>
      Object.hasOwn(share.tables, name) && receives(share.destinations[destination]!, name, share);
    if (!isAmong(share) || (table !== undefined && !isGiven(table))) throw unknownScope(share, scope);
    if (action !== 'pause' && action !== 'resume' && isPausedInSettings(share, scope))
      throw pausedError(share.name, scope);
  }
}
