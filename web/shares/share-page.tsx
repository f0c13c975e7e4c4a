import type { ReactNode } from 'react';
import type { ShareView } from '../../src/server/schemas/status.ts';
import { sharePath } from '../api.ts';
import { CatalogTab } from '../catalog/catalog-tab.tsx';
import { Controls } from '../parts/controls.tsx';
import { PageHeader } from '../parts/layout.tsx';
import { Answered } from '../parts/placeholders.tsx';
import { State } from '../parts/state.tsx';
import { DestinationsTab } from '../recipients/destinations-tab.tsx';
import { linkTo, type Route } from '../routes.ts';
import { useAnswer } from '../use-answer.ts';
import { Overview } from './overview.tsx';

export function SharePage({
  share,
  isCatalog,
  isDestinations,
  search,
}: Route & { share: string }): ReactNode {
  const view = useAnswer<ShareView>(sharePath(share), { isLive: true, dropsWhenGone: true });
  const summary = view.answer?.summary;
  return (
    <>
      <PageHeader trail={[['Shares', linkTo({})]]} title={share}>
        {summary && <State state={summary.health} isBadge />}
        {summary && <Controls share={share} isPaused={summary.paused} />}
      </PageHeader>
      <nav className="tabs" aria-label="Share">
        <a href={linkTo({ share })} aria-current={!isCatalog && !isDestinations && 'page'}>
          Overview
        </a>
        <a href={linkTo({ share, isCatalog: true })} aria-current={isCatalog && 'page'}>
          Catalog
        </a>
        <a href={linkTo({ share, isDestinations: true })} aria-current={isDestinations && 'page'}>
          Destinations
        </a>
      </nav>
      {isDestinations ? (
        <DestinationsTab share={share} />
      ) : (
        <Answered asked={view}>
          {(answer) =>
            isCatalog ? (
              <CatalogTab share={share} revision={answer.status.revision} search={search} />
            ) : (
              <Overview {...answer} />
            )
          }
        </Answered>
      )}
    </>
  );
}
