import { useState, type ReactNode } from 'react';
import { formatCount } from '../../src/core/quantities.ts';
import type { ShareView } from '../../src/server/schemas/status.ts';
import { sharePath, withQuery } from '../api.ts';
import { FailureNotice } from '../parts/failure-notice.tsx';
import { Icon } from '../parts/icon.tsx';
import { Answered, Empty } from '../parts/placeholders.tsx';
import { SearchBox } from '../parts/search-box.tsx';
import { useMayAct } from '../role.ts';
import { linkTo } from '../routes.ts';
import { DestinationTable } from '../shares/destinations.tsx';
import { useAnswer } from '../use-answer.ts';

const limit = 50;

export function destinationsTrail(share: string): [name: string, href: string][] {
  return [
    [share, linkTo({ share })],
    ['Destinations', linkTo({ share, isDestinations: true })],
  ];
}

/** The server searches and sorts, so a page costs the same among thousands. */
export function DestinationsTab({ share }: { share: string }): ReactNode {
  const [{ search, isTroubled, cursors }, setView] = useState({
    search: '',
    isTroubled: false,
    cursors: [] as string[],
  });
  const query = {
    limit,
    search: search.trim(),
    only: isTroubled ? 'not-up-to-date' : undefined,
    cursor: cursors.at(-1),
  };
  const view = useAnswer<ShareView>(withQuery(sharePath(share), query), { isLive: true });
  const { destinations = [], page, recipients } = view.answer?.summary ?? {};
  const turnTo = (others: string[]): void => setView({ search, isTroubled, cursors: others });
  return (
    <section className="card" aria-label="Destinations">
      <div className="bar">
        <SearchBox
          label="Search destinations"
          value={search}
          onChange={(text) => setView({ search: text, isTroubled, cursors: [] })}
        />
        <div className="segments" role="group" aria-label="Show">
          {[false, true].map((only) => (
            <button
              key={`${only}`}
              aria-pressed={only === isTroubled}
              onClick={() => setView({ search, isTroubled: only, cursors: [] })}
            >
              {only ? 'Not up to date' : 'All'}{' '}
              {only && <small>{page?.notUpToDate.toLocaleString('en')}</small>}
            </button>
          ))}
        </div>
        {useMayAct() && (
          <a className="button primary last" href={linkTo({ share, isNewDestination: true })}>
            <Icon name="plus" />
            Add destination
          </a>
        )}
      </div>
      <FailureNotice failure={recipients?.unlisted} />
      <Answered asked={view}>
        {() =>
          destinations.length > 0 ? (
            <DestinationTable share={share} destinations={destinations} />
          ) : search || isTroubled || cursors.length > 0 ? (
            <Empty icon="search" title="No destination matches">
              Try another part of its name.
            </Empty>
          ) : (
            !recipients?.unlisted && (
              <Empty icon="shares" title="No destination yet">
                Deliveries go to the share's folder only.
              </Empty>
            )
          )
        }
      </Answered>
      {page && (page.next !== undefined || cursors.length > 0) && (
        <div className="bar paging">
          <span className="muted">
            Page {cursors.length + 1} of {formatCount(page.total, 'destination')}, the gravest first
          </span>
          <button
            className="button last"
            disabled={cursors.length === 0}
            onClick={() => turnTo(cursors.slice(0, -1))}
          >
            Previous
          </button>
          <button
            className="button"
            disabled={!page.next || page.next === cursors.at(-1)}
            onClick={() => turnTo([...cursors, page.next!])}
          >
            Next
          </button>
        </div>
      )}
    </section>
  );
}
