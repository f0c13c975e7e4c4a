/** Values to blank in text. The time that takes goes by how many lengths they have, and not by their number. */
export class Secrets {
  private readonly byLength = new Map<number, Set<string>>();

  add(secrets: readonly (string | undefined)[]): this {
    for (const secret of secrets)
      if (secret)
        this.byLength.set(secret.length, (this.byLength.get(secret.length) ?? new Set()).add(secret));
    return this;
  }

  redact(text: string): string {
    // The longest go first, as one may be part of another.
    return [...this.byLength]
      .sort(([a], [b]) => b - a)
      .reduce((safe, [length, secrets]) => blank(safe, length, secrets), text);
  }
}

function blank(text: string, length: number, secrets: ReadonlySet<string>): string {
  let [safe, from] = ['', 0];
  for (let at = 0; at + length <= text.length; at++) {
    if (at < from || !secrets.has(text.slice(at, at + length))) continue;
    safe += `${text.slice(from, at)}***`;
    from = at + length;
  }
  return safe + text.slice(from);
}
