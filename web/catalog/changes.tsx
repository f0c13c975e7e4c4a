import type { ReactNode } from 'react';
import type { SettingChange } from '../../src/settings/changes.ts';
import { Icon } from '../parts/icon.tsx';

/** Settings as `luge.yaml` spells them, each with its old value and its new. */
export function Changes({ changes }: { changes: readonly SettingChange[] }): ReactNode {
  return (
    <ul className="changes" aria-label="Changed settings" tabIndex={0}>
      {changes.map(({ path, from, to }) => (
        <li key={JSON.stringify(path)}>
          <span>{(path[0] === 'tables' ? path.slice(1) : path).join(' › ')}</span>
          <span>
            {from !== undefined && <del>{spell(from)}</del>}{' '}
            {from !== undefined && to !== undefined && <Icon name="arrow" />}{' '}
            {to !== undefined && <ins>{spell(to)}</ins>}
          </span>
        </li>
      ))}
    </ul>
  );
}

function spell(value: unknown): string {
  if (Array.isArray(value)) return value.map(spell).join(', ');
  if (typeof value !== 'object' || value === null) return String(value);
  return `{ ${Object.entries(value)
    .map(([name, inner]) => `${name}: ${spell(inner)}`)
    .join(', ')} }`;
}
