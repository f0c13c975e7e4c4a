/** The first few lines of what may be thousands, and one that counts the rest. */
export function firstLines(lines: readonly string[], most = 100): string[] {
  return lines.length > most ? [...lines.slice(0, most), `and ${lines.length - most} more`] : [...lines];
}
