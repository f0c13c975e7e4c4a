import type { Engine } from '../engine/engine.ts';
import type { FormatSettings } from '../settings/format.ts';
import { amend } from './amend.ts';
import type { Manifest } from './manifest.ts';
import type { TableFolder } from './table-folder.ts';

export function hasIncrements({ version, latest }: Manifest): boolean {
  return version !== undefined && latest !== undefined && latest.entry > version.firstEntry;
}

/** Begins a version with `snapshot`, a query for the table as it stands at `last`. */
export function compactFrom(
  engine: Engine,
  folder: TableFolder,
  last: Manifest,
  format: FormatSettings,
  snapshot: string,
): Promise<Manifest> {
  const reason = { kind: 'compacted', message: `Version ${last.version?.number} was compacted.` } as const;
  return amend(engine, folder, last, format, { snapshot, reason, restates: last.latest?.entry });
}
