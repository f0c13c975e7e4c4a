import type { ReactNode } from 'react';
import { methods } from '../../src/core/method.ts';
import { hasPassed, outcomeOf } from '../../src/core/verification.ts';
import { describeAudit } from '../../src/scheduler/describe-audit.ts';
import type { TableView } from '../../src/server/schemas/status.ts';
import { histories, strategyFor } from '../../src/settings/merges.ts';
import { capitalised } from '../capitalised.ts';
import { Command } from '../parts/command.tsx';
import { Fact } from '../parts/layout.tsx';
import { Time } from '../parts/time.tsx';

export function TableFacts({ share, settings, status }: TableView & { share: string }): ReactNode {
  const { method, version, deliveredAt, cursor, retainedUntil, verification, audit } = status;
  const merge = `${strategyFor(settings.merge, method).title}, ${histories[settings.history].title.toLowerCase()}`;
  const position = cursor?.map((value) => value ?? 'NULL').join(', ');
  return (
    <dl className="card facts">
      <Fact name="Load" note={merge}>
        {methods[method].title}
      </Fact>
      <Fact name="Last delivery" note={version && `Version ${version}`}>
        <Time at={deliveredAt} none="None yet" />
      </Fact>
      <Fact name="Checked" note="Against the source">
        <Time at={status.checkedAt} />
      </Fact>
      {position && (
        <Fact name="Cursor" note={settings.cursor?.join(', ')}>
          <span className="exact" data-tip={position}>
            {position}
          </span>
        </Fact>
      )}
      {audit && (
        <Fact name="Last audit" note={describeAudit(audit) || undefined}>
          <Time at={audit.at} />
        </Fact>
      )}
      {retainedUntil && (
        <Fact name="Retention ends" note="After that, it backfills">
          <Time at={retainedUntil} passed="Ended" />
        </Fact>
      )}
      <Fact
        name="Last verification"
        note={
          verification ? (
            <Time at={verification.at} />
          ) : (
            <Command words={['verify', '--share', `${share}/${status.name}`]} />
          )
        }
      >
        {verification ? (
          <span className={hasPassed(verification) ? undefined : 'risk'}>
            {capitalised(outcomeOf(verification))}
          </span>
        ) : (
          <span className="muted">None yet</span>
        )}
      </Fact>
    </dl>
  );
}
