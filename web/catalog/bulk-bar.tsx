import type { ReactNode } from 'react';
import { settingsOf, type Choice } from './edits.ts';
import type { Row } from './rows.ts';
import { HistoryPicker, LoadPicker, MergePicker, type OfferedChoices } from './strategy-pickers.tsx';
import type { EditableDraft } from './use-draft.ts';
import type { Ticks } from './use-ticks.ts';

interface Props {
  readonly shown: readonly Row[];
  readonly ticks: Ticks;
  readonly draft: EditableDraft;
  readonly offer: OfferedChoices;
}

/** It never reaches a table that is out of sight, and says which it leaves alone. */
export function BulkBar({ shown, ticks, draft: { edits, apply }, offer }: Props): ReactNode {
  const selected = shown.filter(({ name }) => ticks.names.has(name));
  const unshared = selected.filter((row) => !settingsOf(row, edits.get(row.name))).length;
  const exceptions = [
    [ticks.names.size - selected.length, 'more hidden by the search or filter, and left alone'],
    [unshared, 'not shared, and so skipped by the strategies'],
    [selected.filter(({ isIncluded }) => isIncluded).length, 'shared by "include", and left alone'],
  ] as const;
  const onChoose = (choice: Choice): void => apply(selected, choice);
  const common = { of: 'the selected tables', onChoose };
  return (
    <div id="bulk-bar" className="bar bulk" role="group" aria-label="Bulk edit">
      <strong>{selected.length.toLocaleString('en')} selected</strong>
      {selected.length > 0 && (
        <>
          <button className="button" onClick={() => onChoose(true)}>
            Share
          </button>
          <button className="button" onClick={() => onChoose(false)}>
            Stop sharing
          </button>
          <LoadPicker {...common} offer={offer} />
          {offer.isAdvanced && <MergePicker {...common} />}
          {offer.isAdvanced && <HistoryPicker {...common} />}
        </>
      )}
      <button className="button plain last" onClick={ticks.clear}>
        Clear selection
      </button>
      <p role="status">
        {exceptions
          .flatMap(([count, words]) => (count > 0 ? `${count.toLocaleString('en')} ${words}.` : []))
          .join(' ')}
      </p>
    </div>
  );
}
