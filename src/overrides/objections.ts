// Why a file is not applied unless forced: an edit that was made elsewhere would vanish.
import { LugeError } from '../core/errors.ts';
import { describeChanges, type SettingChange } from '../settings/changes.ts';

export function editedTwice(
  name: string,
  inFile: readonly SettingChange[],
  elsewhere: readonly SettingChange[],
  { isRunning = true } = {},
): LugeError {
  const list = (changes: readonly SettingChange[]): string =>
    describeChanges(changes)
      .map((line) => `\n  ${line}`)
      .join('');
  return new LugeError(
    'conflict',
    `Share "${name}" was changed in the file:${list(inFile)}\nand also elsewhere:${list(elsewhere)}`,
    isRunning
      ? 'Take the running settings into the file ("luge export" prints them), or overwrite them with --force.'
      : 'Temporal does not know the share. Undo the change in the file and apply it, which brings the edits back, or give them up with --force.',
  );
}

export function lostSettings(name: string, parts: readonly string[], { isSealed = false } = {}): LugeError {
  const check = 'Check the file, then apply it with --force.';
  return new LugeError(
    'conflict',
    `Temporal does not know the share "${name}", and its store shows that it last ran with other settings for its ${parts.join(' and ')}.`,
    isSealed
      ? `Its edits cannot be read from the store. They come back with the LUGE_CREDENTIALS_KEY or .luge/credentials-key that encrypted them. Without that, an edit such as a mask may be missing from the file. ${check}`
      : `An edit made in the console, such as a mask, may be missing from the file. ${check}`,
  );
}
