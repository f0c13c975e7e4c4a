import { YAMLMap, type Document } from 'yaml';
import type { SourceTable } from '../connectors/source.ts';
import { limits } from '../core/limits.ts';
import { suggestSettings } from './suggestions.ts';

export interface StarterTable {
  readonly table: SourceTable;
  /** The name to deliver it under. */
  readonly name: string;
  readonly from: string;
  /** Why it would fail `luge check`, and what to do. */
  readonly obstacle?: string;
}

/** Gives each table a name that suits a folder, and that no other has. */
export function starterTables(catalog: readonly SourceTable[]): StarterTable[] {
  const taken = new Set<string>();
  return catalog.slice(0, limits.tablesPerShare).map((table) => {
    const from = table.names[0] ?? '';
    const plain = from.replace(/[^\p{L}\p{N}_-]+/gu, '_').slice(0, limits.nameLength - 8);
    let name = plain;
    for (let copy = 2; taken.has(name.toLowerCase()) || /^(_luge|__proto__)$/i.test(name); copy++)
      name = `${plain}_${copy}`;
    taken.add(name.toLowerCase());
    return { table, name, from };
  });
}

/** Adds a share of the tables, each read in full, which is always right. What could be cheaper is a comment. */
export function addStarterShare(
  document: Document,
  source: string,
  store: string,
  starters: readonly StarterTable[],
): void {
  const tables = new YAMLMap();
  for (const { table, name, from } of starters.filter(({ obstacle }) => obstacle === undefined)) {
    const settings = document.createNode(name === from ? {} : { from }, { flow: true });
    settings.comment = suggestion(table);
    tables.set(document.createNode(name), settings);
  }
  tables.comment = starters
    .filter(({ obstacle }) => obstacle !== undefined)
    .map(({ from, obstacle }) => ` Left out ${from}. ${obstacle}`.replace(/[\s\p{Cc}]+/gu, ' '))
    .join('\n');
  if (!document.get('shares')) document.set('shares', new YAMLMap());
  document.setIn(['shares', source], document.createNode({ source, store, schedule: '1h', tables }));
}

/** Adds a lake destination to a share, in a folder beside the share's own. */
export function addStarterLake(document: Document, share: string, store: string): void {
  const lake = { connection: store, prefix: `${share}-lake`, format: { type: 'lake' } };
  document.setIn(['shares', share, 'destinations', 'lake'], document.createNode(lake, { flow: true }));
}

function suggestion(table: SourceTable): string | undefined {
  const { method, key, updatedAt, createdAt, deleteFlag } = suggestSettings(table);
  const quoted = (name: string): string => (/^\w+$/.test(name) ? name : JSON.stringify(name));
  const keyList = key?.map(quoted).join(', ') ?? '…';
  if (method) return ` or { method: ${method}, key: [${keyList}] }`;
  if (updatedAt) {
    const flag = deleteFlag ? `, deleteFlag: ${quoted(deleteFlag)}` : '';
    return ` or${key ? '' : ', given a key,'} { method: update-append, key: [${keyList}], cursor: ${quoted(updatedAt)}${flag} }`;
  }
  return createdAt && ` or, if rows never change, { method: append, cursor: ${quoted(createdAt)} }`;
}
