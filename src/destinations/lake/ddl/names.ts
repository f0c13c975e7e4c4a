import { digest } from '../../../system/digest.ts';
import type { QueryEngine } from './query-engine.ts';

/** A name that every engine allows. */
export function plainName(name: string): string {
  return name.replace(/\W/gu, '_').toLowerCase();
}

export function withDigest(name: string, of: string): string {
  return `${name}_${digest(of).slice(0, 8)}`;
}

/**
 * The engine's name for each table. Where several would share one, none gets it, so that a name never passes from one
 * table to another as tables are added.
 */
export function tableNames(folders: readonly string[], engine: QueryEngine): Map<string, string> {
  const folded = (folder: string): string => engine.allowedName(folder).toLowerCase();
  const uses = new Map<string, number>();
  for (const name of folders.map(folded)) uses.set(name, (uses.get(name) ?? 0) + 1);
  return new Map(
    folders.map((folder) => [
      folder,
      engine.allowedName(uses.get(folded(folder)) === 1 ? folder : withDigest(folder, folder)),
    ]),
  );
}
