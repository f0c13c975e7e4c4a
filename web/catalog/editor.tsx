import { useMemo, useState, type ReactNode } from 'react';
import type { Catalog } from '../../src/server/schemas/catalog.ts';
import type { RunningShare } from '../../src/server/schemas/edit.ts';
import { applyEdits } from '../../src/settings/table-edits.ts';
import { Empty, Loading } from '../parts/placeholders.tsx';
import type { RequestState } from '../use-answer.ts';
import { usePreference } from '../use-preference.ts';
import { BulkBar } from './bulk-bar.tsx';
import { CatalogTable } from './catalog-table.tsx';
import { Notes } from './conflict.tsx';
import { faultsOf } from './faults.ts';
import { filters, search, type Filter } from './filters.ts';
import { catalogRows, type Row } from './rows.ts';
import { SaveBar } from './save-bar.tsx';
import { Toolbar } from './toolbar.tsx';
import { useDraft } from './use-draft.ts';
import { useKeptFocus } from './use-kept-focus.ts';
import { useTicks } from './use-ticks.ts';

interface Props {
  readonly fetched: RunningShare;
  readonly catalog: RequestState<Catalog>;
  readonly firstText: string;
  readonly onConflict: () => void;
}

export function Editor({ fetched, catalog, firstText, onConflict }: Props): ReactNode {
  const [isAdvanced, setAdvanced] = usePreference('advanced', false);
  const [text, setText] = useState(firstText);
  const [chosenFilter, setFilter] = useState<Filter>('All');
  const draft = useDraft(fetched);
  const { base, edits, notes = [] } = draft;
  const ticks = useTicks(draft.saves);
  const hasSaveBar = edits.size > 0 || draft.isSaving;
  const focus = useKeptFocus(
    [hasSaveBar, draft.isOutdated, draft.isSaving, ticks.names.size > 0, notes.length].join(),
  );

  const { tables, methods } = catalog.answer ?? {};
  const offer = useMemo(() => ({ methods: methods ?? [], isAdvanced }), [methods, isAdvanced]);
  const { rows, edited, faults } = useMemo(() => {
    const [all, share] = [catalogRows(base.share, tables ?? [], edits), applyEdits(base.share, edits)];
    return { rows: all, edited: share, faults: faultsOf(all, edits, base.share, share) };
  }, [base, tables, edits]);
  const passing = (name: Filter): Row[] => rows.filter((row) => filters[name](row, { edits, faults }));
  const counts = new Map(
    (Object.keys(filters) as Filter[])
      .map((name) => [name, passing(name).length] as const)
      .filter(([name, count]) => name === 'All' || count > 0),
  );
  const filter = counts.has(chosenFilter) ? chosenFilter : 'All';
  const shown = search(passing(filter), text);
  const { source, tenantColumn } = base.share;

  return (
    <section
      className={`card catalog ${isAdvanced ? 'advanced' : ''} ${tenantColumn === undefined ? '' : 'tenanted'}`}
      aria-label="Tables of the source"
      {...focus}
    >
      <Toolbar
        {...{ text, filter, counts, isAdvanced, setText, setFilter, setAdvanced }}
        reading={catalog.isLoading ? source : undefined}
        onRefresh={catalog.retry}
      />
      {ticks.names.size > 0 && <BulkBar {...{ shown, ticks, draft, offer }} />}
      {shown.length > 0 ? (
        <CatalogTable rows={shown} {...{ draft, edited, ticks, offer }} isSourceRead={tables !== undefined} />
      ) : catalog.isLoading ? (
        <Loading />
      ) : rows.length > 0 ? (
        <Empty icon="search" title="No table matches">
          Try fewer words, or refresh to see the source's newest tables.
        </Empty>
      ) : (
        <Empty icon="table" title="No tables to show">
          Check that the user of the connection {source} may see them.
        </Empty>
      )}
      {notes.length > 0 && !draft.isOutdated && <Notes share={base.share.name} notes={notes} />}
      {hasSaveBar && <SaveBar {...{ draft, faults, onConflict }} />}
    </section>
  );
}
