// What a person's choices make of a table's settings.
import { methods, type Method } from '../../src/core/method.ts';
import type { CatalogColumn } from '../../src/server/schemas/catalog.ts';
import type { TablePatch } from '../../src/server/schemas/edit.ts';
import { sameSettings, settingChanges } from '../../src/settings/changes.ts';
import { leavesOut } from '../../src/settings/column-selection.ts';
import { strategies } from '../../src/settings/merges.ts';
import { applyPatch } from '../../src/settings/patch.ts';
import type { TableSettings } from '../../src/settings/table.ts';
import type { Row } from './rows.ts';

/** A table's unsaved edit: null takes it out of the share, and undefined leaves it alone. */
export type TableEdit = TablePatch | null | undefined;

/** Sharing a table or not, or new values for some of its settings. */
export type Choice = boolean | TablePatch;

type Need = 'key' | 'cursor';

const defaults: TableSettings = { method: 'full', merge: 'auto', history: 'type2' };

export function settingsOf({ saved }: Row, edit: TableEdit): TableSettings | undefined {
  return edit === undefined ? saved : edit === null ? undefined : applyPatch(saved ?? defaults, edit);
}

/** A received folder's method is its sender's. */
export function methodOf({ source }: Row, settings: TableSettings): Method {
  return source?.method ?? settings.method;
}

export function needsOf({ source }: Row, { method, merge }: TableSettings): Need[] {
  if (source?.kind === 'folder') return [];
  return [...methods[method].needs, ...(merge === 'auto' ? [] : strategies[merge].needs)];
}

export function isIncomplete(row: Row, edit: TableEdit): boolean {
  const settings = settingsOf(row, edit);
  return settings !== undefined && needsOf(row, settings).some((need) => !settings[need]?.length);
}

/** Whether each load would remove every row outside its increment. */
function keepsOnlyLatest(row: Row, settings: TableSettings): boolean {
  const { merge } = settings;
  return merge !== 'auto' && strategies[merge].removes === 'absent' && methodOf(row, settings) !== 'full';
}

/** The edit after one more choice. It names only the settings that differ from the saved ones. */
export function choose(row: Row, edit: TableEdit, choice: Choice): TableEdit {
  const { name, from, saved } = row;
  const settings = settingsOf(row, edit);
  if (choice === false) return saved ? null : undefined;
  if (choice === true && settings) return edit;
  if (choice === true) return saved ? undefined : from === name ? {} : { from };
  // A table that already has the method keeps its merge, which may be out of sight.
  if (!settings || choice.method === settings.method) return edit;
  const changes = settingChanges(saved ?? defaults, completed(row, settings, choice));
  if (saved && changes.length === 0) return undefined;
  return Object.fromEntries(changes.map(({ path: [setting = ''], to }) => [setting, to ?? null]));
}

/** The cursor for `append` is when rows were created, and for other methods when they last changed. */
export function suggestedColumns(row: Row, method: Method, setting: Need | 'deleteFlag'): string[] {
  const { key, updatedAt, createdAt, deleteFlag } = row.source?.suggestions ?? {};
  const names = [
    { key, cursor: method === 'append' ? createdAt : updatedAt, deleteFlag }[setting] ?? [],
  ].flat();
  // Part of a key is no key.
  return names.every((name) => isRead(row, name)) ? names : [];
}

/** The source's columns, but for those that the table's `columns` or `exclude` leave there. */
export function columnsRead(row: Row): CatalogColumn[] {
  return row.source?.columns.filter(({ name }) => isRead(row, name)) ?? [];
}

function isRead({ saved = defaults }: Row, column: string): boolean {
  return !leavesOut(saved, column);
}

/** Suggests the columns that a choice needs, and takes out what cannot go with it. */
function completed(row: Row, before: TableSettings, choice: TablePatch): TableSettings {
  const { saved } = row;
  const after = applyPatch(before, choice);

  function columns(need: Need): string[] | undefined {
    if (!needsOf(row, after).includes(need)) return saved?.[need];
    if (need in choice) return after[need];
    // What suits one method may not suit the next: a creation time would miss every update.
    const isOutdated =
      after.method !== before.method && sameSettings(after[need], suggestedColumns(row, before.method, need));
    const suggested = suggestedColumns(row, after.method, need);
    const kept = isOutdated ? (after.method === saved?.method ? saved[need] : undefined) : after[need];
    return kept ?? (suggested.length > 0 ? suggested : undefined);
  }

  const isKeyed = (settings: TableSettings): boolean => methods[methodOf(row, settings)].keyed;
  const deleteFlag = isKeyed(after) ? (isKeyed(before) ? after : saved)?.deleteFlag : undefined;
  // Until the source is read, a received folder's method is not known.
  const wasConfirmed = !row.source && after.merge === saved?.merge && saved.keepOnlyLatestBatch === true;
  return applyPatch(after, {
    key: columns('key') ?? null,
    cursor: columns('cursor') ?? null,
    deleteFlag: deleteFlag ?? null,
    deleteValues: (deleteFlag === saved?.deleteFlag && saved?.deleteValues) || null,
    // The review asks before this is saved.
    keepOnlyLatestBatch: keepsOnlyLatest(row, after) || wasConfirmed || null,
  });
}
