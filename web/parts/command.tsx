import type { ReactNode } from 'react';

/** A command of Luge's that can be pasted into a shell as it stands. */
export function Command({ words }: { words: readonly string[] }): ReactNode {
  return <code className="command">{['luge', ...words].map(quoted).join(' ')}</code>;
}

function quoted(word: string): string {
  return /^[\w./,-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
