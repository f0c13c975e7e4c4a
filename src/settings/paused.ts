import type { Share } from './share.ts';

/** Whether `paused: true` holds a share, a table, a destination or a table in a destination. */
export function isPausedInSettings(
  share: Share,
  { table, destination }: { readonly table?: string; readonly destination?: string },
): boolean {
  const target = destination === undefined ? undefined : share.destinations[destination];
  const tables = table === undefined ? [] : [share.tables[table], target?.tables?.[table]];
  return [share, target, ...tables].some((settings) => settings?.paused);
}
