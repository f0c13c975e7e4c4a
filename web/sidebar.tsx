import { useLayoutEffect, type ReactNode } from 'react';
import type { ShareList, System } from '../src/server/schemas/status.ts';
import { Icon } from './parts/icon.tsx';
import { Dot } from './parts/state.tsx';
import { linkTo } from './routes.ts';
import { signInWith, storedToken } from './token.ts';
import type { RequestState } from './use-answer.ts';
import { usePreference } from './use-preference.ts';

interface Props {
  readonly shares: ShareList['shares'];
  readonly current?: string;
  readonly system: RequestState<System>;
}

export function Sidebar({ shares, current, system: { answer, failure } }: Props): ReactNode {
  const [isDark, setDark] = usePreference('dark', matchMedia('(prefers-color-scheme: dark)').matches);
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = isDark ? 'dark' : 'light';
  }, [isDark]);
  return (
    <nav className="sidebar" aria-label="Main">
      <div className="brand">
        <img src="/icon.svg" alt="" />
        Luge
      </div>
      <a href={linkTo({})} aria-current={current === undefined && 'page'}>
        <Icon name="shares" />
        All shares
      </a>
      <div className="sidebar-shares">
        {shares.map(({ name, summary }) => (
          <a key={name} href={linkTo({ share: name })} aria-current={current === name && 'page'}>
            <Dot state={summary?.health ?? 'failing'} isAlone />
            <span className="clipped">{name}</span>
          </a>
        ))}
      </div>
      {answer?.workflowsUrl && (
        <a href={answer.workflowsUrl} target="_blank">
          <Icon name="external" />
          Temporal
        </a>
      )}
      <a href="/api/openapi.json" target="_blank">
        <Icon name="code" />
        API
      </a>
      <button onClick={() => setDark(!isDark)}>
        <Icon name={isDark ? 'sun' : 'moon'} />
        {isDark ? 'Light theme' : 'Dark theme'}
      </button>
      {storedToken() && (
        <button onClick={() => signInWith(undefined)}>
          <Icon name="signOut" />
          Sign out {answer?.isReadOnly && <span className="tag">Read-only</span>}
        </button>
      )}
      {(answer ?? failure) && (
        <p>
          <Dot state={failure ? 'failing' : answer?.hasWorker ? 'healthy' : 'warning'} />
          {failure ? 'Not connected' : answer?.hasWorker ? 'Worker running' : 'No worker'}
        </p>
      )}
    </nav>
  );
}
