// Cards that appear only when there is something to look into.
import type { ReactNode } from 'react';
import { formatCount } from '../../src/core/quantities.ts';
import { describeVerdict } from '../../src/core/verification.ts';
import type { TableView } from '../../src/server/schemas/status.ts';
import { Command } from '../parts/command.tsx';
import { Card } from '../parts/layout.tsx';

export function Recoveries({ share, status, destinations }: TableView & { share: string }): ReactNode {
  const recoveries = destinations.flatMap(({ name, recoveries }) =>
    recoveries.map((each) => ({ ...each, name })),
  );
  if (recoveries.length === 0) return null;
  return (
    <Card title="Recovery tables" aside={<small>Rows that did not fit</small>}>
      <ul className="events">
        {recoveries.map(({ name, table, rows, reasons, mainIsBehind }) => (
          <li key={`${name}/${table}`}>
            <strong>{table}</strong>
            <span className="muted">
              {formatCount(rows, 'row')} in {name}
            </span>
            <p>
              {reasons.join('; ')}
              {mainIsBehind && ' (the main table is behind)'}
            </p>
            <p>
              <Command
                words={['recovery', 'fold', `${share}/${status.name}`, '--destination', name, '--dry-run']}
              />
            </p>
          </li>
        ))}
      </ul>
    </Card>
  );
}

export function Verdicts({ status: { verification } }: TableView): ReactNode {
  if (!verification?.details.length) return null;
  return (
    <Card title="What the last verification found">
      <ul className="events">
        {verification.details.map((verdict) => (
          <li key={verdict.destination ?? ''}>
            <strong>{verdict.destination ?? "The share's folder"}</strong>
            <p>{describeVerdict(verdict)}</p>
          </li>
        ))}
      </ul>
    </Card>
  );
}
