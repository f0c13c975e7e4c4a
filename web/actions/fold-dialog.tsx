import { useState, type ReactNode } from 'react';
import { describeScope } from '../../src/scheduler/scope.ts';
import type { Fold, Misfits } from '../../src/server/schemas/remedies.ts';
import { sharePath } from '../api.ts';
import { capitalised } from '../capitalised.ts';
import { Command } from '../parts/command.tsx';
import { Notice } from '../parts/notice.tsx';
import { Answered } from '../parts/placeholders.tsx';
import { useAnswer } from '../use-answer.ts';
import { ActionDialog } from './action-dialog.tsx';

const remedies = {
  cast: "Cast the delivered values to the table's type",
  retype: "Retype the table's column to the delivered type",
};

type Remedy = keyof typeof remedies;

const remedyNames = Object.keys(remedies) as Remedy[];

interface Props {
  readonly share: string;
  readonly table: string;
  readonly destination: string;
  readonly onClose: () => void;
}

/** Only a fold whose dry run has passed can be started. */
export function FoldDialog({ share, table, destination, onClose }: Props): ReactNode {
  const [choices, setChoices] = useState<ReadonlyMap<string, Remedy>>(new Map());
  const path = `${sharePath(share, table)}/fold`;
  const subject = describeScope(share, { table, destination });
  const chosen = (remedy: Remedy): string[] =>
    [...choices.keys()].filter((column) => choices.get(column) === remedy);
  const body = { destination, cast: chosen('cast'), retype: chosen('retype') };
  const asked = useAnswer<Misfits>(`${path}/misfits`, { body: { destination } });
  const isChosen = asked.answer?.misfits.every(({ column }) => choices.has(column)) ?? false;
  const dryRun = useAnswer<Fold>(`${path}/preview`, { body, isWanted: isChosen });
  const flags = remedyNames.flatMap((remedy) => chosen(remedy).flatMap((column) => [`--${remedy}`, column]));
  return (
    <ActionDialog
      title={`Fold the recovery tables of ${subject}?`}
      verb="Fold"
      request={
        dryRun.answer && {
          path,
          body: { ...body, expected: dryRun.answer.recoveries },
          done: `Folded ${subject}`,
        }
      }
      deletes
      onClose={onClose}
    >
      <p>Their rows move into the table, those that are then empty are dropped, and the table is synced.</p>
      <Answered asked={asked}>
        {({ misfits }) =>
          misfits.map(({ column, reason }) => (
            <fieldset key={column} className="choices">
              <legend>{reason}</legend>
              {remedyNames.map((remedy) => (
                <label key={remedy}>
                  <input
                    type="radio"
                    name={column}
                    checked={choices.get(column) === remedy}
                    onChange={() => setChoices(new Map(choices).set(column, remedy))}
                  />
                  {remedies[remedy]}
                </label>
              ))}
            </fieldset>
          ))
        }
      </Answered>
      {isChosen && (
        <Answered asked={dryRun}>
          {({ summary, details }) => (
            <Notice level="info" title={`Dry run: ${summary}`}>
              {details.map(capitalised).join('\n')}
            </Notice>
          )}
        </Answered>
      )}
      <p className="muted">
        The command line also takes a cast in your own SQL, as <code>--cast COLUMN=SQL</code>.
        <br />
        <Command words={['recovery', 'fold', `${share}/${table}`, '--destination', destination, ...flags]} />
      </p>
    </ActionDialog>
  );
}
