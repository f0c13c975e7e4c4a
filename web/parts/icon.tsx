import type { ReactNode } from 'react';

const circle = 'M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 1 0 0-12.5';

const paths = {
  arrow: 'M3 8h10M9.5 4.5 13 8l-3.5 3.5',
  backfill: 'M2.25 8a5.75 5.75 0 1 0 1.8-4.2L2.25 5.5m0-3v3h3M8 5v3.25l2.25 1.25',
  check: 'm3.25 8.5 3 3 6.5-7',
  code: 'm5.25 4.5-3.5 3.5 3.5 3.5m5.5-7 3.5 3.5-3.5 3.5',
  down: 'm4.5 6.5 3.5 3.5 3.5-3.5',
  error: `${circle}M8 4.75v3.75M8 11v.1`,
  external: 'M9.5 2.5h4v4m0-4L7.5 8.5M12 9.5v4H2.5V4h4',
  info: `${circle}M8 7.5v3.75M8 5v.1`,
  moon: 'M13.5 9.5A5.75 5.75 0 1 1 6.5 2.5a5 5 0 0 0 7 7',
  pause: 'M5.5 3.5v9m5-9v9',
  plus: 'M8 3v10M3 8h10',
  resume: 'M4.75 3v10l8-5z',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 1 0 0-9m3.3 7.8 3.2 3.2',
  shares: 'M8 2 1.75 5.25 8 8.5l6.25-3.25zM1.75 8.25 8 11.5l6.25-3.25M1.75 11 8 14.25 14.25 11',
  signOut: 'M6.5 2.5h-4v11h4M6 8h7.5M10.5 5l3 3-3 3',
  sun: 'M8 5.25a2.75 2.75 0 1 0 0 5.5a2.75 2.75 0 1 0 0-5.5M8 1.5v1m0 11v1M1.5 8h1m11 0h1M3.4 3.4l.7.7m7.8 7.8.7.7m0-9.2-.7.7m-7.8 7.8-.7.7',
  sync: 'M13.5 2.5V6H10M2.5 13.5V10H6M13.2 6a5.5 5.5 0 0 0-10.4 0m0 4a5.5 5.5 0 0 0 10.4 0',
  table: 'M2.25 3h11.5v10H2.25zm0 3.25h11.5M6.25 6.25V13',
  warning: 'M8 2.25 1.75 13.25h12.5zM8 6.5v3M8 11.4v.1',
};

export type IconName = keyof typeof paths;

export function Icon({ name }: { name: IconName }): ReactNode {
  return (
    <svg className="icon" viewBox="0 0 16 16" aria-hidden>
      <path d={paths[name]} />
    </svg>
  );
}
