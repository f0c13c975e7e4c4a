// The worker assumes a recipient's role with an id that Luge chose for that destination. So a role that trusts the
// worker for one recipient's id is of no use to another who names it.
import { randomUUID } from 'node:crypto';
import type { Connections } from '../../connectors/connections.ts';
import type { OwnConnection } from '../../connectors/own-connection.ts';
import { LugeError } from '../../core/errors.ts';
import type { StorePath } from '../../log/store-path.ts';
import { digest } from '../../system/digest.ts';
import { recipientsFolder, type ShareHome } from '../recipients-folder.ts';

/** It is made when first asked for, as the role must trust it before the destination can be added. */
export async function externalIdOf(
  connections: Connections,
  share: ShareHome,
  destination: string,
): Promise<string> {
  const note = (await folderOf(connections, share)).at(digest(destination));
  for (;;) {
    const found = await note.readJson<{ externalId: string }>();
    if (found) return found.externalId;
    await note.createJson({ externalId: newId() });
  }
}

/** So that a later destination of the same name cannot assume this one's role. */
export async function forgetExternalId(
  connections: Connections,
  share: ShareHome,
  destination: string,
): Promise<void> {
  await (await folderOf(connections, share)).delete([digest(destination)]);
}

/** A role that takes any id could be named by any recipient, and may be one of the operator's own. */
export async function requireIdEnforced({ rules: { role }, settings, store }: OwnConnection): Promise<void> {
  if (store) await requireIdEnforced(store);
  if (!role?.isNamed(settings) || !(await role.canAssume({ ...settings, externalId: newId() }))) return;
  throw new LugeError(
    'config-invalid',
    'The role can be assumed with any external id.',
    `Make its trust policy require that sts:ExternalId equals "${String(settings.externalId)}".`,
  );
}

function newId(): string {
  return `luge-${randomUUID()}`;
}

async function folderOf(connections: Connections, share: ShareHome): Promise<StorePath> {
  return (await recipientsFolder(connections, share)).at('external-ids');
}
