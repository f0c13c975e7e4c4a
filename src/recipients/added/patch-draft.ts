import type { z } from 'zod';
import { OwnConnection } from '../../connectors/own-connection.ts';
import { isObject } from '../../core/is-object.ts';
import { newDestination, type destinationPatch } from '../../settings/added-destination.ts';
import { sameSettings } from '../../settings/changes.ts';
import { refuseSettings, requireSettings } from '../../settings/parse.ts';
import { applyPatch } from '../../settings/patch.ts';
import { ownName, type AddedDestination } from './added-destinations.ts';
import { draftOf, type Draft, type Home } from './draft.ts';
import type { Vault } from './vault.ts';

type Written = Record<string, unknown>;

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

  const isPartial = isPatch(connection);
  const before = isPartial && own.connection ? await vault.get(name, own.connection.id) : undefined;
  const endpoint =
    webhook && !(webhook.url && webhook.secret) && own.webhook ? await vault.get(name, own.webhook.id) : {};
  const input = applyPatch(base, {
    ...patch,
    connection: isPartial ? patchedConnection(before ?? {}, connection) : connection,
    webhook:
      webhook &&
      applyPatch<Record<string, unknown>>({ ...endpoint, ...subscription }, { ...webhook, type: null }),
  });
  const draft = await draftOf(home, name, requireSettings(newDestination, input));

  // Otherwise a caller could have the stored credentials sent to a host of their choosing.
  if (isPartial && before && leadsElsewhere(new OwnConnection(before), draft.fresh.connection!, connection)) {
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

/** The store that a database loads through is patched in turn. */
function patchedConnection(before: Written, patch: Written): Written {
  const store =
    isPatch(patch.store) && isObject(before.store)
      ? applyPatch<Written>(before.store, patch.store)
      : patch.store;
  return applyPatch(before, { ...patch, store });
}

/** With its `type`, a connection is given whole. */
function isPatch(connection: unknown): connection is Written {
  return isObject(connection) && connection.type === undefined;
}

function leadsElsewhere(before: OwnConnection, after: OwnConnection, patch: Written): boolean {
  const reachOf = ({ hosts, connector, settings }: OwnConnection): unknown => [
    hosts,
    connector.location?.(settings).container,
  ];
  if (!sameSettings(reachOf(before), reachOf(after))) return true;
  return isPatch(patch.store) && leadsElsewhere(before.store!, after.store!, patch.store);
}
