// How a share's pauses and edits lie in its store. Recipients may be able to read that, so it names nothing.
import type { Connections } from '../connectors/connections.ts';
import { shareNotesFolder, type NotesHome } from '../destinations/followed-folder.ts';
import { RevisedDocument } from '../log/revised-document.ts';
import type { SettingsDigests } from '../log/settings-record.ts';
import type { StorePath } from '../log/store-path.ts';
import type { Sealed } from '../recipients/added/key-ring.ts';
import type { Scope } from '../scheduler/scope.ts';
import { digest } from '../system/digest.ts';

export interface OverridesRecord {
  /** With digests in place of names, so that they come back with no key. */
  readonly pauses: readonly Scope[];
  /** Of the running settings and of those last applied, if the two differ. */
  readonly edits?: { readonly share: SettingsDigests; readonly applied: SettingsDigests };
  /** Both settings, as the workflow holds them. Absent if the writer had no key. */
  readonly sealed?: Sealed;
}

export const noOverrides: OverridesRecord = { pauses: [] };

/** `share` is as the file has it, since the file is all that is left to find the folder by. */
export function overridesFolder(connections: Connections, share: NotesHome): Promise<StorePath> {
  return shareNotesFolder(connections, share, 'overrides');
}

export function recordIn(folder: StorePath): RevisedDocument<OverridesRecord> {
  return new RevisedDocument(folder, noOverrides);
}

export function hiddenName(share: string, name: string): string {
  return digest(['pause', share, name]);
}

/** What the sealed settings are bound to. */
export function sealedFor(share: string): string[] {
  return [share, 'overrides'];
}
