import type { ReactNode } from 'react';
import { histories, strategyFor } from '../../src/settings/merges.ts';
import type { TableSettings } from '../../src/settings/table.ts';
import { linkTo } from '../routes.ts';
import type { Row } from './rows.ts';

interface Props {
  readonly share: string;
  readonly row: Row;
  readonly isSourceRead: boolean;
  /** The table's settings, while Advanced options is off and some are out of sight. */
  readonly unseen?: TableSettings;
  readonly children: ReactNode;
}

const included =
  'A pattern of "include" shares it, and no tenant or filtered destination gets it.\n"luge init --update" lists it in the file, with settings of its own.';

export function NameCell({ share, row, isSourceRead, unseen, children }: Props): ReactNode {
  const { name, from, isShared, isIncluded, source } = row;
  const problem = source ? source.problem : isSourceRead && `The source has no table "${from}".`;
  return (
    <th scope="row" className="name">
      <div className="names">
        {isShared ? (
          <a href={linkTo({ share, table: name })} aria-label={name}>
            <Shortened name={name} />
          </a>
        ) : (
          <Shortened name={name} />
        )}
        <span className="about">
          {from !== name && (
            <small>
              <Shortened name={from} />
            </small>
          )}
          {source?.kind === 'view' && <span className="tag">View</span>}
          {problem && <Tag tone="error" title="Unreadable" tip={problem} />}
          {isIncluded && <Tag title="Included" tip={included} />}
          {unseen && <AdvancedTag settings={unseen} />}
        </span>
      </div>
      {children}
    </th>
  );
}

/** Names mostly differ at their ends, so one that does not fit loses its middle. */
function Shortened({ name }: { name: string }): ReactNode {
  const letters = [...name];
  const cut = Math.max(0, letters.length - 12, letters.lastIndexOf('.') + 1);
  return (
    <span className="shortened" title={name}>
      <span>{letters.slice(0, cut).join('')}</span>
      <span>{letters.slice(cut).join('')}</span>
    </span>
  );
}

function AdvancedTag({ settings: { merge, method, history } }: { settings: TableSettings }): ReactNode {
  if (merge === 'auto' && history === 'type2') return null;
  const tip = `${strategyFor(merge, method).title}, ${histories[history].title.toLowerCase()}.\nTurn on Advanced options to change these.`;
  return <Tag title="Advanced" tip={tip} />;
}

function Tag({ tone = '', title, tip }: { tone?: string; title: string; tip: string }): ReactNode {
  return (
    <span className={`tag ${tone}`} tabIndex={0} data-tip={tip}>
      {title}
    </span>
  );
}
