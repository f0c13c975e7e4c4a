import type { ReactNode } from 'react';
import type { ShareList, System } from '../src/server/schemas/status.ts';
import { Notice } from './parts/notice.tsx';
import { Toasts } from './parts/toasts.tsx';
import { Tooltip } from './parts/tooltip.tsx';
import { WorkflowsUrl } from './parts/troubles.tsx';
import { MayAct } from './role.ts';
import { useRoute } from './routes.ts';
import { SharePage } from './shares/share-page.tsx';
import { SharesPage } from './shares/shares-page.tsx';
import { Sidebar } from './sidebar.tsx';
import { SignIn } from './sign-in.tsx';
import { TablePage } from './table/table-page.tsx';
import { useAnswer } from './use-answer.ts';

export function App(): ReactNode {
  const { share, table, isCatalog = false } = useRoute();
  const system = useAnswer<System>('/system', { isLive: true });
  const list = useAnswer<ShareList>('/shares', { isLive: true });
  if (system.failure?.code === 'login-failed') return <SignIn />;
  return (
    <WorkflowsUrl value={system.answer?.workflowsUrl}>
      <title>{[table, share, 'Luge'].filter(Boolean).join(' · ')}</title>
      <Sidebar shares={list.answer?.shares ?? []} current={share} system={system} />
      <main>
        {system.answer?.hasWorker === false && !system.failure && (
          <Notice level="warning" title="No worker is running">
            Nothing is synced until one starts. Run <code>luge up</code> or <code>luge worker</code>.
          </Notice>
        )}
        <MayAct value={system.answer?.isReadOnly === false}>
          {share === undefined ? (
            <SharesPage list={list} />
          ) : table === undefined ? (
            <SharePage key={share} share={share} isCatalog={isCatalog} />
          ) : (
            <TablePage key={`${share}/${table}`} share={share} table={table} />
          )}
        </MayAct>
        <Tooltip />
        <Toasts />
      </main>
    </WorkflowsUrl>
  );
}
