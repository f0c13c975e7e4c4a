// The settings under which a table is shared with nobody there to confirm them.
import { settleTables, type SettledTable } from '../config/starter-settings.ts';
import { starterTables } from '../config/starter-tables.ts';
import { likelySecrets } from '../config/likely-secrets.ts';
import { suggestSettings } from '../config/suggestions.ts';
import type { Connections } from '../connectors/connections.ts';
import type { TableName } from '../connectors/source.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import type { Job } from '../core/job.ts';
import { qualifiedName } from '../settings/include.ts';
import type { Share } from '../settings/share.ts';
import { tableSettings, type TableSettings } from '../settings/table.ts';
import { describeTables, obstacleTo } from './check-starter-tables.ts';

export type Proposal = { readonly source: string } & (
  | { readonly name: string; readonly settings: TableSettings; readonly obstacle?: undefined }
  | { readonly obstacle: string }
);

export interface Naming {
  readonly isTaken: (name: string) => boolean;
  /** By qualified name, for tables that were delivered before. */
  readonly earlier: ReadonlyMap<string, string>;
}

/** A table that has been dropped since it was listed gets none. */
export async function proposeTables(
  connections: Connections,
  share: Share,
  wanted: readonly TableName[],
  { isTaken, earlier }: Naming,
  job: Job,
): Promise<Proposal[]> {
  const starters = starterTables(await describeTables(connections, share, wanted, job), isTaken).map(
    (starter) => ({ ...starter, name: earlier.get(qualifiedName(starter.table)) ?? starter.name }),
  );
  return mapConcurrently(settleTables(starters), 8, async (settled): Promise<Proposal> => {
    const { name, table } = settled;
    const source = qualifiedName(table);
    const { method, key } = suggestSettings(table);
    let obstacle = settled.obstacle ?? secretKey(settled);
    if (obstacle !== undefined) return { source, obstacle };
    // `diff` is exact by a declared key. A cursor would be a guess that can miss rows, so any other table is read in full.
    for (const reading of method ? [{ method, key }, {}] : [{}]) {
      job.signal.throwIfAborted();
      const settings = tableSettings.parse({ ...settled.settings, ...reading });
      obstacle = await obstacleTo(connections, share, { name, table }, settings);
      if (obstacle === undefined) return { source, name, settings };
    }
    return { source, obstacle: obstacle! };
  });
}

function secretKey({ table }: SettledTable): string | undefined {
  const secret = likelySecrets(table.columns).find((name) => table.primaryKey.includes(name));
  return (
    secret && `Its key "${secret}" looks like a secret. List it under "tables" to share it all the same.`
  );
}
