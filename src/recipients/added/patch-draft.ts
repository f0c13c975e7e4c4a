import type { z } from 'zod';
import { OwnConnection } from '../../connectors/own-connection.ts';
import { newDestination, type destinationPatch } from '../../settings/added-destination.ts';
import { sameSettings } from '../../settings/changes.ts';
import { refuseSettings, requireSettings } from '../../settings/parse.ts';
import { applyPatch } from '../../settings/patch.ts';
import { ownName, type AddedDestination } from './added-destinations.ts';
import { draftOf, type Draft, type Home } from './draft.ts';
import type { Vault } from './vault.ts';

/** It decrypts only what the patch changes in part, so that credentials whose key is lost can be replaced. */
export async function patchedDraft(
  home: Home,
  vault: Vault,
  name: string,
  { settings: stored, own = {} }: AddedDestination,
  { connection, webhook, ...patch }: z.output<typeof destinationPatch>,
): Promise<Draft> {
  const hookName = ownName(name, 'webhook');
  const { [hookName]: subscription, ...named } = stored.webhooks ?? {};
  const base: Record<string, unknown> = {
    ...stored,
    webhooks: Object.keys(named).length > 0 ? named : undefined,
  };

  const isPartial = typeof connection === 'object' && connection.type === undefined;
  const before = isPartial && own.connection ? await vault.get(name, own.connection.id) : undefined;
  const endpoint =
    webhook && !(webhook.url && webhook.secret) && own.webhook ? await vault.get(name, own.webhook.id) : {};
  const input = applyPatch(base, {
    ...patch,
    connection: isPartial ? applyPatch<Record<string, unknown>>(before ?? {}, connection) : connection,
    webhook:
      webhook &&
      applyPatch<Record<string, unknown>>({ ...endpoint, ...subscription }, { ...webhook, type: null }),
  });
  const draft = await draftOf(home, name, requireSettings(newDestination, input));

  // Otherwise a caller could have the stored credentials sent to a host of their choosing.
  if (before && !sameSettings(reachOf(new OwnConnection(before)), reachOf(draft.fresh.connection!))) {
    const message =
      'would lead to another host, bucket or database; give it whole, with its "type" and credentials';
    refuseSettings([{ path: [name, 'connection'], message }]);
  }
  const keepsHook = webhook === undefined && subscription !== undefined;
  const { settings } = draft;
  return {
    ...draft,
    settings: keepsHook
      ? { ...settings, webhooks: { ...settings.webhooks, [hookName]: subscription } }
      : settings,
    kept: {
      ...(connection === undefined && own.connection && { connection: own.connection }),
      ...(keepsHook && { webhook: own.webhook }),
    },
  };
}

function reachOf({ hosts, connector, settings }: OwnConnection): unknown {
  return [hosts, connector.location?.(settings).container];
}
