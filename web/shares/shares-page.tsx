import type { ReactNode } from 'react';
import { formatCount } from '../../src/core/quantities.ts';
import type { ShareList } from '../../src/server/schemas/status.ts';
import { Controls } from '../parts/controls.tsx';
import { PageHeader } from '../parts/layout.tsx';
import { FailureNotice } from '../parts/failure-notice.tsx';
import { Answered, Empty } from '../parts/placeholders.tsx';
import { State } from '../parts/state.tsx';
import { Troubles } from '../parts/troubles.tsx';
import { linkTo } from '../routes.ts';
import type { RequestState } from '../use-answer.ts';
import { ShareFacts } from './share-facts.tsx';

const shownTroubles = 3;

export function SharesPage({ list }: { list: RequestState<ShareList> }): ReactNode {
  return (
    <>
      <PageHeader title="Shares" />
      <Answered asked={list}>
        {({ shares }) =>
          shares.length > 0 ? (
            shares.map((share) => <ShareCard key={share.name} {...share} />)
          ) : (
            <div className="card">
              <Empty icon="shares" title="No share is running">
                Describe one in <code>luge.yaml</code>, or let <code>luge init</code> write it. Then run{' '}
                <code>luge apply</code>.
              </Empty>
            </div>
          )
        }
      </Answered>
    </>
  );
}

function ShareCard({ name, summary, failure }: ShareList['shares'][number]): ReactNode {
  const unshown = (summary?.troubleCount ?? 0) - shownTroubles;
  return (
    <section className="card share" aria-label={name}>
      <header>
        <h2 className="clipped">
          <a href={linkTo({ share: name })}>{name}</a>
        </h2>
        <State state={summary?.health ?? 'failing'} isBadge />
        {summary && <Controls share={name} isPaused={summary.paused} isCompact />}
        <a className="button" href={linkTo({ share: name, isCatalog: true })}>
          Catalog
        </a>
      </header>
      {summary && <ShareFacts summary={summary} />}
      {summary && <Troubles share={name} troubles={summary.troubles.slice(0, shownTroubles)} />}
      {unshown > 0 && (
        <p className="footnote">
          <a href={linkTo({ share: name })}>{formatCount(unshown, 'more problem')}</a>
        </p>
      )}
      <FailureNotice failure={failure} />
    </section>
  );
}
