import { Document, YAMLMap } from 'yaml';
import type { SourceTable } from '../connectors/source.ts';
import type { SettledTable } from './starter-settings.ts';
import { suggestSettings } from './suggestions.ts';

interface StarterShare {
  readonly source: string;
  readonly store: string;
  /** Whether to add a lake destination, in a folder beside the share's own. */
  readonly lake?: boolean;
  readonly tenantColumn?: string;
}

export function isShared({ obstacle, unplaced }: SettledTable): boolean {
  return obstacle === undefined && unplaced === undefined;
}

/** Why a table is not shared, and what to do. */
function omission({ from, obstacle, unplaced }: SettledTable): string {
  return `Left out ${from}. ${obstacle ?? unplaced?.reason}`;
}

/** What a person should confirm about the tables, and which are left out. */
export function starterWarnings(tables: readonly SettledTable[]): string[] {
  return [
    ...tables.filter(isShared).flatMap(({ from, remarks }) => remarks.map((remark) => `${from}: ${remark}`)),
    ...tables.filter((table) => !isShared(table)).map(omission),
  ];
}

/** Adds a share of the tables, each read in full, which is always right. What could be cheaper is a comment. */
export function addStarterShare(
  document: Document,
  { source, store, lake, tenantColumn }: StarterShare,
  starters: readonly SettledTable[],
): void {
  const tables = tablesNode(document, starters);
  const share = document.createNode({ source, store, schedule: '1h', tenantColumn, tables });
  const destinations = new YAMLMap();
  const hasTenants = tenantColumn !== undefined;
  if (lake) {
    const settings = { connection: store, prefix: `${source}-lake`, format: { type: 'lake' } };
    const own = { ...settings, ...(hasTenants && { allTenants: true }) };
    destinations.set('lake', document.createNode(own, { flow: true }));
    (share as YAMLMap).set('destinations', destinations);
  }
  if (hasTenants) {
    const example = inlineEntry('globex', { connection: store, prefix: `${source}-globex`, tenant: 17 });
    if (lake) destinations.comment = comment([example]);
    else share.comment = comment(['destinations:', `  ${example}`]);
  }
  if (!document.get('shares')) document.set('shares', new YAMLMap());
  document.setIn(['shares', source], share);
}

export function tablesNode(document: Document, starters: readonly SettledTable[]): YAMLMap {
  const tables = new YAMLMap();
  for (const { table, name, settings, remarks } of starters.filter(isShared)) {
    const [key, value] = [document.createNode(name), document.createNode(settings, { flow: true })];
    key.commentBefore = comment(remarks);
    // A suggestion that is pasted over these would drop them.
    const hasOwn = Object.keys(settings).length > 0;
    if (!settings.method) value.comment = suggestion(table)?.replace(' {', hasOwn ? ' add {' : ' {');
    tables.set(key, value);
  }
  const lines = (table: SettledTable): string[] => [
    omission(table),
    ...(table.obstacle === undefined
      ? [inlineEntry(table.name, { ...table.settings, ...table.unplaced?.example })]
      : []),
  ];
  tables.comment = comment(starters.filter((table) => !isShared(table)).flatMap(lines));
  return tables;
}

export function inlineEntry(name: string, settings: object): string {
  const document = new Document({});
  document.set(name, document.createNode(settings, { flow: true }));
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true }).trim();
}

/** A name with a line break in it must not end the comment. */
function comment(lines: readonly string[]): string {
  return lines.map((line) => ` ${line.replace(/\s*[\p{Cc}\u2028\u2029]\s*/gu, ' ')}`).join('\n');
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
