import type { ReactNode } from 'react';
import type { NewTables } from '../../src/server/schemas/remedies.ts';
import { sharePath } from '../api.ts';
import { Notice } from '../parts/notice.tsx';
import { useMayAct } from '../role.ts';
import { linkTo } from '../routes.ts';
import { useAnswer } from '../use-answer.ts';

const mostNamed = 10;

/** It asks when the page opens and when `stamp` changes, as each answer is a query of the source. */
export function NewTablesNotice({ share, stamp }: { share: string; stamp: unknown }): ReactNode {
  const { answer, failure } = useAnswer<NewTables>(`${sharePath(share)}/new-tables`, { stamp });
  const mayAct = useMayAct();
  const problem = failure?.message ?? answer?.problem;
  if (problem) return <Notice level="warning" title={`Could not look for new tables: ${problem}`} />;
  const { names = [], matching = [] } = answer ?? {};
  if (names.length === 0) return null;
  const catalog = linkTo({ share, isCatalog: true, search: names.length === 1 ? names[0] : undefined });
  return (
    <Notice
      level="info"
      title={
        <>
          New in the source, and not shared:{' '}
          {names.slice(0, mostNamed).map((name, index) => (
            <span key={name}>
              {index > 0 && ', '}
              <a href={linkTo({ share, isCatalog: true, search: name })}>{name}</a>
            </span>
          ))}
          {names.length > mostNamed && ` and ${names.length - mostNamed} more`}
        </>
      }
      actions={
        mayAct && (
          <a className="button" href={catalog}>
            Share in the catalog
          </a>
        )
      }
    >
      {matching.length > 0 && `The next sync tries the ${matching.length} that "include" matches.`}
    </Notice>
  );
}
