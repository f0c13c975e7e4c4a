// What this process has done since it started, for its metrics.

export type Labels = Readonly<Record<string, string>>;

export type Sample = readonly [labels: Labels, value: number];

class Counter {
  private readonly byLabels = new Map<string, Sample>();

  add(labels: Labels, amount = 1): void {
    const key = JSON.stringify(labels);
    this.byLabels.set(key, [labels, (this.byLabels.get(key)?.[1] ?? 0) + amount]);
  }

  get samples(): Sample[] {
    return [...this.byLabels.values()];
  }
}

export const counters = {
  deliveries: new Counter(),
  rows: new Counter(),
  bytes: new Counter(),
  bytesBilled: new Counter(),
  destinationRows: new Counter(),
  errors: new Counter(),
};
