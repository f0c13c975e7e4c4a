import { firstLines } from '../core/first-lines.ts';
import { isObject } from '../core/is-object.ts';
import { contentSettingsOf } from './content-settings.ts';
import type { Share } from './share.ts';
import { sharedTable } from './shared-table.ts';

export interface SettingChange {
  readonly path: readonly string[];
  readonly from?: unknown;
  readonly to?: unknown;
}

/** Every setting that differs. The order of keys is no difference. */
export function settingChanges(from: unknown, to: unknown, path: readonly string[] = []): SettingChange[] {
  if (!isObject(from) || !isObject(to))
    return JSON.stringify(from) === JSON.stringify(to) ? [] : [{ path, from, to }];
  const [before, after] = [new Map(Object.entries(from)), new Map(Object.entries(to))];
  const keys = new Set([...before.keys(), ...after.keys()]);
  return [...keys].flatMap((key) => settingChanges(before.get(key), after.get(key), [...path, key]));
}

export function sameSettings(a: unknown, b: unknown): boolean {
  return settingChanges(a, b).length === 0;
}

export function describeChanges(changes: readonly SettingChange[]): string[] {
  return firstLines(changes.map(describeChange));
}

export function describeChange({ path, from, to }: SettingChange): string {
  const name = path.join('.');
  if (from === undefined) return isObject(to) ? `+ ${name}` : `+ ${name}: ${JSON.stringify(to)}`;
  if (to === undefined) return isObject(from) ? `- ${name}` : `- ${name}: ${JSON.stringify(from)}`;
  return `~ ${name}: ${JSON.stringify(from)} → ${JSON.stringify(to)}`;
}

/** The tables that an edit gives a new version. */
export function tablesToBackfill(from: Share, to: Share): string[] {
  if (to.store === undefined) return [];
  return Object.keys(to.tables).filter((name) => {
    if (!Object.hasOwn(from.tables, name)) return false;
    const [before, after] = [sharedTable(from, name), sharedTable(to, name)];
    return (
      before.store !== after.store ||
      before.root !== after.root ||
      !sameSettings(contentSettingsOf(before), contentSettingsOf(after))
    );
  });
}
