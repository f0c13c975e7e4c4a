import type { ReactNode } from 'react';
import type { ShareList, System } from '../src/server/schemas/status.ts';
import { Notice } from './parts/notice.tsx';
import { Toasts } from './parts/toasts.tsx';
import { Tooltip } from './parts/tooltip.tsx';
import { WorkflowsUrl } from './parts/troubles.tsx';
import { DestinationPage } from './recipients/destination-page.tsx';
import { NewDestination } from './recipients/new-destination.tsx';
import { MayAct } from './role.ts';
import { linkTo, useRoute, type Route } from './routes.ts';
import { SharePage } from './shares/share-page.tsx';
import { SharesPage } from './shares/shares-page.tsx';
import { Sidebar } from './sidebar.tsx';
import { SignIn } from './sign-in.tsx';
import { TablePage } from './table/table-page.tsx';
import { useAnswer } from './use-answer.ts';

export function App(): ReactNode {
  const route = useRoute();
  const system = useAnswer<System>('/system', { isLive: true });
  const list = useAnswer<ShareList>('/shares', { isLive: true });
  if (system.failure?.code === 'login-failed') return <SignIn />;
  return (
    <WorkflowsUrl value={system.answer?.workflowsUrl}>
      <title>{[route.table, route.destination, route.share, 'Luge'].filter(Boolean).join(' · ')}</title>
      <Sidebar shares={list.answer?.shares ?? []} current={route.share} system={system} />
      <main>
        {system.answer?.hasWorker === false && !system.failure && (
          <Notice level="warning" title="No worker is running" castsDoubt>
            Nothing is synced until one starts. Run <code>luge up</code> or <code>luge worker</code>.
          </Notice>
        )}
        <MayAct value={system.answer?.isReadOnly === false}>
          {route.share === undefined ? (
            <SharesPage list={list} />
          ) : (
            <PageOfShare {...route} share={route.share} />
          )}
        </MayAct>
        <Tooltip />
        <Toasts />
      </main>
    </WorkflowsUrl>
  );
}

function PageOfShare(route: Route & { share: string }): ReactNode {
  const { share, table, destination } = route;
  const key = linkTo(route);
  if (table !== undefined) return <TablePage key={key} share={share} table={table} />;
  if (destination !== undefined) return <DestinationPage key={key} share={share} destination={destination} />;
  if (route.isNewDestination) return <NewDestination key={key} share={share} />;
  return <SharePage key={share} {...route} />;
}
