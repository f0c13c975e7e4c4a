import type { ReactNode } from 'react';
import { describeScope } from '../../src/scheduler/scope.ts';
import type { Removal } from '../../src/server/schemas/remedies.ts';
import { sharePath } from '../api.ts';
import { Answered } from '../parts/placeholders.tsx';
import { useAnswer } from '../use-answer.ts';
import { ActionDialog } from './action-dialog.tsx';

interface Props {
  readonly share: string;
  readonly table: string;
  readonly onClose: () => void;
}

export function AcceptDialog({ share, table, onClose }: Props): ReactNode {
  const path = `${sharePath(share, table)}/accept`;
  const subject = describeScope(share, { table });
  const asked = useAnswer<Removal>(`${path}/preview`, { body: {} });
  const done = `Accepted the removal from ${subject}`;
  return (
    <ActionDialog
      title={`Remove rows from the copies of ${subject}?`}
      verb="Remove the rows"
      request={asked.answer && { path, body: { removed: asked.answer.removed }, done }}
      deletes
      onClose={onClose}
    >
      <Answered asked={asked}>
        {({ summary }) => (
          <p>
            The source no longer has <strong>{summary}</strong>. They are taken out of the table's folder and
            its destinations. If they are not meant to go, cancel, and put them back in the source.
          </p>
        )}
      </Answered>
    </ActionDialog>
  );
}
