import { limits } from '../core/limits.ts';
import { jsonBytes } from '../core/payload.ts';
import type { IncludedTable } from '../settings/included-tables.ts';
import { fitsWorkflow } from '../settings/share-size.ts';
import type { Share } from '../settings/share.ts';

/** How many more tables a share's settings can hold. */
export class Room {
  tables: number;
  private bytes: number;

  constructor(share: Share, spareBytes = 0) {
    this.tables = limits.tablesPerShare - Object.keys(share.tables).length;
    // Destinations that do not fit go to the store.
    const held = fitsWorkflow(share) ? share : { ...share, destinations: {} };
    this.bytes = limits.shareBytes - spareBytes - jsonBytes(held);
  }

  /** False, with nothing taken, if the table does not fit. */
  take(name: string, { source, settings }: IncludedTable): boolean {
    const bytes = jsonBytes([name, settings, name, source]);
    if (this.tables < 1 || bytes > this.bytes) return false;
    this.tables--;
    this.bytes -= bytes;
    return true;
  }
}
