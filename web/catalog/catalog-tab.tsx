import { useState, type ReactNode } from 'react';
import type { Catalog } from '../../src/server/schemas/catalog.ts';
import type { RunningShare } from '../../src/server/schemas/edit.ts';
import { sharePath } from '../api.ts';
import { Answered, Failed } from '../parts/placeholders.tsx';
import { useAnswer } from '../use-answer.ts';
import { Editor } from './editor.tsx';

interface Props {
  readonly share: string;
  readonly revision: number;
  /** What the search starts with. */
  readonly search?: string;
}

export function CatalogTab({ share, revision, search = '' }: Props): ReactNode {
  const [isRefreshed, setRefreshed] = useState(false);
  const settings = useAnswer<RunningShare>(`${sharePath(share)}/settings`, { stamp: revision });
  // A link may be to a table that is newer than the list which the server keeps.
  const catalog = useAnswer<Catalog>(`${sharePath(share)}/catalog?refresh=${isRefreshed || search !== ''}`);
  function refresh(): void {
    setRefreshed(true);
    catalog.retry();
  }
  return (
    <Answered asked={settings}>
      {(fetched) => (
        <>
          <Failed asked={{ ...catalog, retry: refresh }} />
          <Editor
            key={search}
            fetched={fetched}
            catalog={{ ...catalog, retry: refresh }}
            firstText={search}
            onConflict={settings.retry}
          />
        </>
      )}
    </Answered>
  );
}
