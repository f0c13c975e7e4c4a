import type { ReactNode } from 'react';
import { Icon } from '../parts/icon.tsx';
import { SearchBox } from '../parts/search-box.tsx';
import { Switch } from '../parts/switch.tsx';
import type { Filter } from './filters.ts';

interface Props {
  readonly text: string;
  readonly filter: Filter;
  /** The filters on offer, with how many tables pass each. */
  readonly counts: ReadonlyMap<Filter, number>;
  /** The source's name, while it is being read. */
  readonly reading?: string;
  readonly isAdvanced: boolean;
  readonly setText: (text: string) => void;
  readonly setFilter: (filter: Filter) => void;
  readonly setAdvanced: (isAdvanced: boolean) => void;
  readonly onRefresh: () => void;
}

export function Toolbar(props: Props): ReactNode {
  const { text, filter, counts, reading, isAdvanced, setText, setFilter, setAdvanced, onRefresh } = props;
  return (
    <div className="bar">
      <SearchBox label="Search tables" value={text} onChange={setText} />
      <div className="segments" role="group" aria-label="Show">
        {[...counts].map(([name, count]) => (
          <button key={name} aria-pressed={name === filter} onClick={() => setFilter(name)}>
            {name} <small>{count.toLocaleString('en')}</small>
          </button>
        ))}
      </div>
      <button className="button plain last" disabled={reading !== undefined} onClick={onRefresh}>
        <Icon name="sync" />
        {reading === undefined ? 'Refresh' : `Reading ${reading}…`}
      </button>
      <label className="labelled">
        <Switch checked={isAdvanced} onChange={setAdvanced} />
        Advanced options
      </label>
    </div>
  );
}
