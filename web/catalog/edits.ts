// What a person's choices make of a table's settings.
import { methods, type Method } from '../../src/core/method.ts';
import type { CatalogColumn } from '../../src/server/schemas/catalog.ts';
import type { TablePatch } from '../../src/server/schemas/edit.ts';
import { sameSettings, settingChanges } from '../../src/settings/changes.ts';
import { leavesOut } from '../../src/settings/column-selection.ts';
import { strategies } from '../../src/settings/merges.ts';
import { needsOf as neededToRead, type Need } from '../../src/settings/needed-settings.ts';
import { applyPatch } from '../../src/settings/patch.ts';
import { newTable, type TableState } from '../../src/settings/table-edits.ts';
import type { TableSettings } from '../../src/settings/table.ts';
import type { Row } from './rows.ts';

/** A table's unsaved edit: null forgets the table and its settings, and undefined leaves it alone. */
export type TableEdit = TablePatch | null | undefined;

export type Edits = ReadonlyMap<string, TablePatch | null>;

/** Sharing a table or not, forgetting it, or new values for some of its settings. */
export type Choice = boolean | null | TablePatch;

function stateOf({ saved, isShared = false }: Row): TableState | undefined {
  return saved && { ...saved, shared: isShared };
}

/** Undefined for a table that will not be shared. */
export function settingsOf(row: Row, edit: TableEdit): TableSettings | undefined {
  const state = edit === undefined ? stateOf(row) : edit && applyPatch(stateOf(row) ?? newTable, edit);
  return state?.shared ? applyPatch(state, { shared: null }) : undefined;
}

/** Names only the settings that differ. */
export function patchBetween(from: TableState, to: TableState): TablePatch | undefined {
  const settings = settingChanges(from, to).map(({ path }) => path[0] as keyof TableState);
  return settings.length > 0
    ? Object.fromEntries(settings.map((name) => [name, to[name] ?? null]))
    : undefined;
}

/** A received folder's method is its sender's. */
export function methodOf({ source }: Row, settings: TableSettings): Method {
  return source?.method ?? settings.method;
}

export function needsOf({ source }: Row, settings: TableSettings): Need[] {
  return source?.kind === 'folder' ? [] : neededToRead(settings);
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

/** The edit after one more choice. */
export function choose(row: Row, edit: TableEdit, choice: Choice): TableEdit {
  const [saved, settings] = [stateOf(row), settingsOf(row, edit)];
  if (row.isIncluded) return edit;
  if (choice === null) return saved ? null : undefined;
  if (typeof choice === 'boolean') {
    if (saved) return patchBetween(saved, { ...applyPatch(saved, edit ?? {}), shared: choice });
    return choice ? (edit ?? firstEdit(row)) : undefined;
  }
  // A table that already has the method keeps its merge, which may be out of sight.
  if (!settings || choice.method === settings.method) return edit;
  const patch = patchBetween(saved ?? newTable, { ...completed(row, settings, choice), shared: true });
  return saved ? patch : (patch ?? {});
}

function firstEdit({ name, from, ties }: Row): TablePatch {
  return { ...(from !== name && { from }), ...ties?.find(({ isSuggested }) => isSuggested)?.settings };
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

function isRead({ saved = newTable }: Row, column: string): boolean {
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
