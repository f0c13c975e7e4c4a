const milliseconds = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const bytes = {
  b: 1,
  kb: 1e3,
  mb: 1e6,
  gb: 1e9,
  tb: 1e12,
  kib: 2 ** 10,
  mib: 2 ** 20,
  gib: 2 ** 30,
  tib: 2 ** 40,
};

function measure(text: string, units: Record<string, number>): number {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?([a-z]+)$/.exec(text.trim().toLowerCase()) ?? [];
  return Math.round(Number(amount) * (units[unit] ?? NaN));
}

/** Milliseconds in text such as `15m`; NaN for anything else. */
export function parseDuration(text: string): number {
  return measure(text, milliseconds);
}

/** Bytes in a number, or in text such as `250MB`; NaN for anything else. */
export function parseSize(size: string | number): number {
  return typeof size === 'number' ? size : measure(size, bytes);
}

/** Parts in a million, in text such as `20%` or `0.5%`; NaN for anything else. */
export function parsePercentage(text: string): number {
  return Math.round(Number(/^(\d+(?:\.\d{1,4})?) ?%$/.exec(text.trim())?.[1]) * 10_000);
}

export function formatSize(size: number): string {
  const units = ['B', 'kB', 'MB', 'GB', 'TB'];
  const power = Math.min(Math.floor(Math.log10(Math.max(size, 1)) / 3), units.length - 1);
  return `${(size / 1000 ** power).toFixed(power === 0 ? 0 : 1)} ${units[power]}`;
}

export function formatDuration(duration: number): string {
  const [unit, length] = Object.entries(milliseconds).findLast(([, size]) => size <= duration) ?? ['ms', 1];
  return `${Number((duration / length).toFixed(unit === 'ms' ? 0 : 1))}${unit}`;
}

/** In its two largest units, such as `1h 59m`, and to the second below that. */
export function formatInterval(duration: number): string {
  const { d, h, m, s } = milliseconds;
  const counts = [duration / d, (duration % d) / h, (duration % h) / m, (duration % m) / s].map(Math.floor);
  const first = counts.findIndex((count) => count > 0);
  const parts = counts.map((count, index) => (count > 0 ? `${count}${'dhms'[index]}` : ''));
  return first < 0
    ? '0s'
    : parts
        .slice(first, first + 2)
        .join(' ')
        .trim();
}

export function formatCount(count: number, noun: string): string {
  return `${String(count).replace(/\B(?=(\d{3})+$)/g, ',')} ${noun}${count === 1 ? '' : 's'}`;
}
