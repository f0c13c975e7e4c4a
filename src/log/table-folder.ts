import type { Connections } from '../connectors/connections.ts';
import type { SharedTable } from '../settings/shared-table.ts';
import { logFolder } from './layout.ts';
import { StorePath } from './store-path.ts';

/** Where one table is delivered. */
export interface TableFolder {
  /** `ROOT/orders`: committed rows and nothing else. */
  readonly files: StorePath;
  /** `ROOT/_luge/orders`: the log, staging and windows. */
  readonly log: StorePath;
  /** True for a recipient's folder that Luge may neither read nor list. The log is then in another store. */
  readonly writeOnly?: boolean;
  /** For a tenant's part of a table: the folder with all its rows. */
  readonly whole?: TableFolder;
}

export function tableFolder(root: StorePath, table: string): TableFolder {
  return { files: root.at(table), log: root.at(logFolder, table) };
}

export async function openTableFolder(connections: Connections, table: SharedTable): Promise<TableFolder> {
  return tableFolder(new StorePath(await connections.open('store', table.store), table.root), table.folder);
}
