import type { Connections } from '../../connectors/connections.ts';
import type { Column, Field } from '../../core/column.ts';
import { LugeError } from '../../core/errors.ts';
import { logStart } from '../../log/entry-problem.ts';
import type { Manifest, Shape } from '../../log/manifest.ts';
import { lastComplete } from '../../log/read/last-complete.ts';
import { schemaEntries } from '../../log/schema-entries.ts';
import type { StorePath } from '../../log/store-path.ts';
import type { TableFolder } from '../../log/table-folder.ts';
import { newColumnRule, includesName, type NewColumnRule } from '../../settings/filter.ts';
import type { Destination, SharedTable } from '../../settings/shared-table.ts';
import { followedFolder } from '../followed-folder.ts';
import { columnNoteName, columnNotes, firstNote, readNote, type ColumnNote } from './column-note.ts';
import {
  firstKnown,
  nextKnown,
  renumbered,
  sendable,
  withFormerNames,
  type KnownColumns,
  type TableColumns,
} from './known-columns.ts';
import { formerNames } from './renamed-columns.ts';

/** What a destination has of a table already. */
export interface ReceivedColumns {
  readonly columns: readonly Field[];
  /** The entry of the share's log that it has them from, if that is still there. */
  readonly from?: Manifest;
}

/** Asks the destination, for when the share has no note about it. Undefined where it has nothing. */
export type AskDestination = (
  folder: TableFolder,
  head: Manifest | undefined,
) => Promise<ReceivedColumns | undefined>;

/** Holds back the columns that appeared after a destination with `mask` or `exclude` began to get a table. */
export class ColumnGuard {
  private constructor(
    private readonly subject: { readonly table: string; readonly destination: string },
    private readonly rule: NewColumnRule,
    private known: KnownColumns | undefined,
    private readonly unsaved?: { readonly place: StorePath; readonly note: ColumnNote },
  ) {}

  /** Undefined where the settings hold nothing back. */
  static async open(
    connections: Connections,
    table: SharedTable,
    destination: Destination,
    askDestination: AskDestination,
  ): Promise<ColumnGuard | undefined> {
    const rule = newColumnRule(destination, table.name);
    if (!rule) return undefined;
    const subject = { table: table.name, destination: destination.name };
    const place = (await columnNotes(connections, table)).at(columnNoteName(table, destination.name));
    const stored = await readNote(place);
    const folder = await followedFolder(connections, table, destination);
    // Read after the note, so that the head is never the older of the two.
    const head = await lastComplete(folder);
    const received = stored && !stored.provisional ? undefined : await askDestination(folder, head);
    if (!head) {
      const known = received ? firstKnown(noColumns, received.columns, rule) : stored?.known;
      return new ColumnGuard(subject, rule, known && renumbered(known));
    }

    const start = received
      ? firstNote(received.from ?? head, rule, received.columns)
      : (stored ?? firstNote(head, rule));
    const present = await caughtUp(start, folder, head, rule);
    const isTraced = rule.hidden.every((name) => includesName(start.traced ?? [], name));
    // Without a note, a destination goes on with the columns that it has.
    const known = isTraced || received ? present : await traced(present, folder, head, rule);
    const isSaved =
      start === stored &&
      isTraced &&
      !stored.provisional &&
      stored.log === head.log &&
      stored.entry <= head.entry &&
      JSON.stringify(known) === JSON.stringify(stored.known);
    const note = { known, log: head.log, entry: head.entry, traced: rule.hidden };
    return new ColumnGuard(subject, rule, known, isSaved ? undefined : { place, note });
  }

  /** The table's columns at the head of its log. */
  get seen(): TableColumns | undefined {
    return this.known?.seen;
  }

  async save(): Promise<void> {
    await this.unsaved?.place.writeJson(this.unsaved.note);
  }

  /** The table's columns without what is held back. */
  sendable(table: TableColumns): Column[] {
    // The share may have delivered since the guard was opened.
    const known = (this.known ??= firstKnown(table, table.columns, this.rule));
    const isLater = table.schemaNumber > known.seen.schemaNumber;
    return sendable(isLater ? nextKnown(known, table, this.rule) : known, table);
  }

  /** `wanted` without what is held back, in its order. Refuses to hold back a key or a cursor. */
  narrow(wanted: readonly Column[], shape: TableColumns & Pick<Shape, 'key' | 'cursor'>): Column[] {
    const passing = this.sendable(shape);
    for (const role of ['key', 'cursor'] as const) {
      const held = wanted.find((column) => shape[role].includes(column.name) && !passing.includes(column));
      if (!held) continue;
      const { table, destination } = this.subject;
      // A load passes over an older version that lacks a column, so that it does not hold up the latest.
      const isOlder = shape.schemaNumber < (this.seen?.schemaNumber ?? 0);
      throw new LugeError(
        isOlder ? 'column-not-found' : 'config-invalid',
        `The ${role} "${held.name}" of "${table}" is held back from destination "${destination}", which cannot merge rows without it.`,
        `If they may see it, list it under "allow".${role === 'key' ? ' Otherwise, list it under "mask".' : ''}`,
      );
    }
    const byName = new Map(passing.map((column) => [column.name, column]));
    return wanted.flatMap(({ name }) => byName.get(name) ?? []);
  }
}

const noColumns: TableColumns = { columns: [], schemaNumber: 0 };

/** Brings a note up to `head`, through every schema between, as a column may have been dropped and added again. */
async function caughtUp(
  note: ColumnNote,
  folder: TableFolder,
  head: Manifest,
  rule: NewColumnRule,
): Promise<KnownColumns> {
  const { known, entry } = note;
  const { schemaNumber } = known.seen;
  if (note.log !== head.log || entry > head.entry || schemaNumber > head.shape.schemaNumber)
    return nextKnown(renumbered(known), head.shape, rule);
  const between = await schemaEntries(folder, head, { entry, schemaNumber }, head.shape.schemaNumber - 1);
  return [...between, head].reduce((earlier, { shape }) => nextKnown(earlier, shape, rule), known);
}

/** Holds back the former names of hidden columns, as older files may have their values under a name that is sent. */
async function traced(
  known: KnownColumns,
  folder: TableFolder,
  head: Manifest,
  rule: NewColumnRule,
): Promise<KnownColumns> {
  if (head.shape.schemaNumber === 1) return known;
  const entries = await schemaEntries(folder, head, { entry: logStart(head) - 1, schemaNumber: 0 });
  const schemas = entries.map(({ shape, version, entry }) => ({
    ...shape,
    continues: version !== undefined && version.firstEntry < entry,
  }));
  return withFormerNames(known, formerNames(schemas, rule.hidden), rule);
}
