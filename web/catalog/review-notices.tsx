import type { ReactNode } from 'react';
import type { Check } from '../../src/core/finding.ts';
import { firstNames } from '../../src/core/names.ts';
import { formatCount } from '../../src/core/quantities.ts';
import type { Effect } from '../../src/server/schemas/edit.ts';
import { Notice } from '../parts/notice.tsx';

const namedTables = 4;

export function EffectNotice({ level, title, message, tables, destinations }: Effect): ReactNode {
  return (
    <Notice
      level={level === 'danger' ? 'error' : level}
      title={`${title}: ${firstNames(tables, namedTables)}`}
    >
      {message}
      {tables.length > namedTables && <AllOf noun="table" names={tables} />}
      {destinations && <AllOf noun="destination" names={destinations} />}
    </Notice>
  );
}

function AllOf({ noun, names }: { noun: string; names: readonly string[] }): ReactNode {
  return (
    <details>
      <summary>All {formatCount(names.length, noun)}</summary>
      {names.join(', ')}
    </details>
  );
}

export function CheckNotice({ level, subject, message, hint }: Check): ReactNode {
  const isError = level === 'error';
  return (
    <Notice
      level={isError ? 'error' : 'warning'}
      title={`${isError ? 'The check fails' : 'The check warns'}: ${subject}`}
    >
      {message} {hint}
    </Notice>
  );
}
