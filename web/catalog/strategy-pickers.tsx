// Every title and tooltip here comes from the tables that the engine runs on.
import type { ReactNode } from 'react';
import { methods, type Method } from '../../src/core/method.ts';
import type { TablePatch } from '../../src/server/schemas/edit.ts';
import {
  auto,
  autoPicks,
  histories,
  historyNames,
  mergeNames,
  strategies,
  type HistoryName,
  type MergeName,
} from '../../src/settings/merges.ts';
import type { Option } from '../parts/option-list.tsx';
import { SettingPicker } from './setting-picker.tsx';

/** `value` is absent where the picker stands for many tables. */
interface Props<Value> {
  readonly of: string;
  readonly value?: Value;
  readonly onChoose: (choice: TablePatch) => void;
}

export interface OfferedChoices {
  /** The source's methods. None where it is a folder that someone else delivers. */
  readonly methods: readonly Method[];
  readonly isAdvanced: boolean;
}

const basicMethods: readonly Method[] = ['full', 'update-append'];

const whySuggested =
  'Suggested, as the table has a primary key: it misses no change, and sends only changes.';

function explain({ explanation, needs }: { explanation: string; needs: readonly string[] }): string {
  return needs.length > 0 ? `${explanation}\nNeeds a ${needs.join(' and a ')}.` : explanation;
}

export function LoadPicker({
  of,
  value,
  offer,
  suggested,
  onChoose,
}: Props<Method> & { offer: OfferedChoices; suggested?: Method }): ReactNode {
  const offered = new Set([
    ...basicMethods,
    ...offer.methods.filter((method) => offer.isAdvanced || method === suggested),
    ...(value ? [value] : []),
  ]);
  return (
    <SettingPicker
      label={`Load strategy of ${of}`}
      chosen={value ? [value] : []}
      tip={value && explain(methods[value])}
      isDisabled={offer.methods.length === 0}
      options={() =>
        [...offered].map((method) => ({
          value: method,
          title: methods[method].title,
          note: method === 'full' ? 'default' : undefined,
          tag: method === suggested ? 'Suggested' : undefined,
          tip: explain(methods[method]) + (method === suggested ? `\n${whySuggested}` : ''),
        }))
      }
      // Each basic choice comes with the merge that suits it.
      onPick={(method) => onChoose(offer.isAdvanced ? { method } : { method, merge: 'auto' })}
    >
      {value ? methods[value].title : 'Load strategy'}
    </SettingPicker>
  );
}

const removal = 'With an incremental load, this removes every row that is not in the latest increment.';

function mergeOption(value: MergeName, method?: Method): Option<MergeName> {
  if (value !== 'auto') {
    const strategy = strategies[value];
    const removes = method && method !== 'full' && strategy.removes === 'absent';
    const tip = explain(strategy) + (removes ? `\n${removal}` : '');
    return { value, title: strategy.title, tag: removes ? 'Removes rows' : undefined, tip };
  }
  if (!method) return { value, title: auto.title, tip: auto.explanation };
  const { title } = strategies[autoPicks[method].strategy];
  const tip = `${auto.explanation}\nHere it picks ${title}. ${autoPicks[method].why}`;
  return { value, title: auto.title, note: title, tip };
}

export function MergePicker({
  of,
  value,
  method,
  onChoose,
}: Props<MergeName> & { method?: Method }): ReactNode {
  const { title = 'Merge strategy', note, tag, tip } = (value && mergeOption(value, method)) ?? {};
  return (
    <SettingPicker
      label={`Merge strategy of ${of}`}
      chosen={value ? [value] : []}
      tip={tip}
      options={() => mergeNames.map((merge) => mergeOption(merge, method))}
      onPick={(merge) => onChoose({ merge })}
    >
      {title} {note && <span className="muted">· {note.replace(/ merge$/, '')}</span>}
      {tag && <span className="risk">· removes</span>}
    </SettingPicker>
  );
}

function historyOption(value: HistoryName): Option<HistoryName> {
  const { title, explanation, experimental } = histories[value];
  return experimental
    ? { value, title, tag: 'Experimental', tip: `This option is experimental.\n${explanation}` }
    : { value, title, tip: explanation };
}

export function HistoryPicker({ of, value, onChoose }: Props<HistoryName>): ReactNode {
  const { title = 'History', tip } = (value && historyOption(value)) ?? {};
  return (
    <SettingPicker
      label={`History of ${of}`}
      chosen={value ? [value] : []}
      tip={tip}
      options={() => historyNames.map(historyOption)}
      onPick={(history) => onChoose({ history })}
    >
      {title}
    </SettingPicker>
  );
}
