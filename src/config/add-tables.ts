// Adds tables to a share in the text of a config file. Every other character of the file stays as it is.
import { isDeepStrictEqual } from 'node:util';
import { Document, isMap, isScalar, type Pair, type ParsedNode, type YAMLMap } from 'yaml';
import { LugeError } from '../core/errors.ts';
import type { SettledTable } from './starter-settings.ts';
import { inlineEntry, isShared, tablesNode } from './starter-share.ts';
import { YamlFile } from './yaml-file.ts';

type Entry = Pair<ParsedNode, ParsedNode | null>;

interface FileData {
  shares: Record<string, { tables: object }>;
}

/** `path` is for messages. */
export function addTables(
  text: string,
  path: string,
  share: string,
  tables: readonly SettledTable[],
): string {
  const file = YamlFile.parse(text, path);
  const entry = entryOf(entryOf(entryOf(file.document.contents, 'shares')?.value, share)?.value, 'tables');
  const added = Object.fromEntries(tables.filter(isShared).map(({ name, settings }) => [name, settings]));
  const edited = entry && withEntries(text, entry, tables);

  // An anchor would give the tables to another share too.
  const expected = file.data() as FileData;
  Object.assign(expected.shares[share]!.tables, JSON.parse(JSON.stringify(added)));
  if (edited !== undefined && isDeepStrictEqual(dataOf(edited, path), expected)) return edited;
  const entries = Object.entries(added).map(([name, settings]) => `\n  ${inlineEntry(name, settings)}`);
  throw new LugeError(
    'config-invalid',
    `Luge cannot add to the "tables" of "${share}" as ${path} writes them, such as by an anchor or an alias.`,
    `Add these yourself:${entries.join('')}`,
  );
}

function dataOf(text: string, path: string): unknown {
  try {
    return YamlFile.parse(text, path).data();
  } catch {
    return undefined;
  }
}

function entryOf(node: unknown, name: string): Entry | undefined {
  const entries = isMap(node) ? (node.items as Entry[]) : [];
  return entries.find(({ key }) => isScalar(key) && String(key.value) === name);
}

function withEntries(
  text: string,
  { key, value }: Entry,
  tables: readonly SettledTable[],
): string | undefined {
  if (!isMap(value)) return undefined;
  const lineBreak = text.includes('\r\n') ? '\r\n' : '\n';
  const columnOf = (offset: number): number => offset - text.lastIndexOf('\n', offset - 1) - 1;
  const linesAt = (column: number): string =>
    blockLines(tables)
      .map((line) => `${lineBreak}${' '.repeat(column)}${line}`)
      .join('');
  const [start, end] = value.range;
  if (!value.flow) {
    const at = endOfBlock(text, end, columnOf(start));
    return text.slice(0, at) + linesAt(columnOf(start)) + text.slice(at);
  }
  const isOwnLine = text.slice(key.range[0] - columnOf(key.range[0]), key.range[0]).trim() === '';
  const rest = /^[ \t]*(#.*)?(?=\r?\n|$)/.exec(text.slice(end))?.[0];
  if (value.items.length > 0 || !isOwnLine || rest === undefined || !tables.some(isShared))
    return withFlowEntries(text, value, tables);
  const head = text.slice(0, start).trimEnd() + rest;
  return head + linesAt(columnOf(key.range[0]) + 2) + text.slice(end + rest.length);
}

/** The end of the map's last line, or of the comments that follow it as far indented as its keys. */
function endOfBlock(text: string, end: number, column: number): number {
  const last = text.slice(0, end).trimEnd().length;
  const following = new RegExp(`^.*(\\r?\\n {${column},}#.*)*`).exec(text.slice(last));
  return last + (following?.[0].length ?? 0);
}

function withFlowEntries(text: string, map: YAMLMap.Parsed, tables: readonly SettledTable[]): string {
  const last = map.items.at(-1);
  const at = (last?.value ?? last?.key)?.range[1] ?? map.range[0] + 1;
  const entries = tables.filter(isShared).map(({ name, settings }) => inlineEntry(name, settings));
  return text.slice(0, at) + (last ? ['', ...entries] : entries).join(', ') + text.slice(at);
}

function blockLines(tables: readonly SettledTable[]): string[] {
  const document = new Document();
  document.contents = tablesNode(document, tables);
  const lines = document.toString({ lineWidth: 0, doubleQuotedAsJSON: true }).split('\n');
  return lines.map((line) => line.replace(/^\{\} ?/, '')).filter((line) => line !== '');
}
