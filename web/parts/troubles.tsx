import { createContext, use, useState, type ReactNode } from 'react';
import { describeScope } from '../../src/scheduler/scope.ts';
import type { Trouble } from '../../src/server/schemas/status.ts';
import { RemedyDialog, remedyTitles } from '../actions/remedy-dialog.tsx';
import { useMayAct } from '../role.ts';
import { linkTo } from '../routes.ts';
import { Icon } from './icon.tsx';
import { Notice } from './notice.tsx';

/** The list of workflows in Temporal's own UI, where that is known. */
export const WorkflowsUrl = createContext<string | undefined>(undefined);

const shownAtFirst = 10;

export function Troubles({ share, troubles }: { share: string; troubles: readonly Trouble[] }): ReactNode {
  const [isWhole, setWhole] = useState(false);
  // Kept here, as a trouble's own notice goes away as soon as its message changes.
  const [mending, setMending] = useState<Trouble>();
  return (
    <>
      {troubles.slice(0, isWhole ? undefined : shownAtFirst).map((trouble) => (
        <TroubleNotice key={trouble.message} {...{ share, trouble }} onMend={() => setMending(trouble)} />
      ))}
      {troubles.length > shownAtFirst && (
        <button className="button" onClick={() => setWhole(!isWhole)}>
          {isWhole ? 'Show fewer' : `Show ${troubles.length - shownAtFirst} more`}
        </button>
      )}
      {mending && <RemedyDialog share={share} trouble={mending} onClose={() => setMending(undefined)} />}
    </>
  );
}

interface NoticeProps {
  readonly share: string;
  readonly trouble: Trouble;
  readonly onMend: () => void;
}

function TroubleNotice({ share, trouble, onMend }: NoticeProps): ReactNode {
  const { level, message, hint, table, destination, others, workflowId, remedy } = trouble;
  const workflowsUrl = use(WorkflowsUrl);
  const subject = describeScope(share, { table, destination });
  const verb = useMayAct() && remedy && remedyTitles[remedy.kind];
  return (
    <Notice
      level={level}
      title={
        <>
          <a href={linkTo({ share, table })}>{subject}</a>
          {others > 0 && ` and ${others} more`}: {message}
        </>
      }
      actions={
        verb ? (
          <button className="button primary" aria-label={`${verb} ${subject}`} onClick={onMend}>
            {verb}…
          </button>
        ) : (
          workflowsUrl && (
            <a className="button" href={`${workflowsUrl}/${encodeURIComponent(workflowId)}`} target="_blank">
              Open workflow <Icon name="external" />
            </a>
          )
        )
      }
    >
      {hint}
    </Notice>
  );
}
