// What stands where there is nothing to show yet.
import type { ReactNode } from 'react';
import type { RequestState } from '../use-answer.ts';
import { Icon, type IconName } from './icon.tsx';
import { Notice } from './notice.tsx';

export function Empty({
  icon,
  title,
  children,
}: {
  icon: IconName;
  title: string;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="empty">
      <Icon name={icon} />
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

export function Loading(): ReactNode {
  return (
    <div className="loading" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}

export function Failed({
  asked: { answer, failure, isLoading, retry },
}: {
  asked: RequestState<unknown>;
}): ReactNode {
  const again = (
    <button className="button" disabled={isLoading} onClick={retry}>
      Try again
    </button>
  );
  return (
    failure && (
      <Notice level="error" title={failure.message} actions={again} castsDoubt={answer !== undefined}>
        {failure.hint}
      </Notice>
    )
  );
}

interface AnsweredProps<Answer> {
  readonly asked: RequestState<Answer>;
  readonly children: (answer: Answer) => ReactNode;
}

export function Answered<Answer>({ asked, children }: AnsweredProps<Answer>): ReactNode {
  return (
    <>
      <Failed asked={asked} />
      {asked.answer ? children(asked.answer) : !asked.failure && <Loading />}
    </>
  );
}
