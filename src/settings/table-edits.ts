// Edits of a share's tables, as the console and the API make them. A table that is switched off moves whole to
// `switchedOff`, where nothing that syncs looks, and the lists that name it stay as they are.
import { settingChanges, type SettingChange } from './changes.ts';
import { applyPatch, type Patch } from './patch.ts';
import type { Share } from './share.ts';
import type { TableSettings } from './table.ts';

/** A table's settings, and whether it is switched on. */
export type TableState = TableSettings & { readonly shared: boolean };

/** By table. Null takes one out altogether. */
export type TableEdits = ReadonlyMap<string, Patch<TableState> | null>;

export const newTable: TableState = { method: 'full', merge: 'auto', history: 'type2', shared: true };

export function tableStates({ tables, switchedOff = {} }: Share): Map<string, TableState> {
  const states = (named: Share['tables'], shared: boolean): [string, TableState][] =>
    Object.entries(named).map(([name, settings]) => [name, { ...settings, shared }]);
  return new Map([...states(tables, true), ...states(switchedOff, false)]);
}

/** For what a table keeps while it is off. Unchecked. */
export function withAllSwitchedOn({ switchedOff, ...share }: Share): Share {
  return { ...share, tables: { ...share.tables, ...switchedOff } };
}

/** Unchecked. A table that is taken out also leaves the lists that name it: the destinations', and the tenants' default. */
export function applyEdits(share: Share, edits: TableEdits): Share {
  const states = tableStates(share);
  for (const [name, patch] of edits) {
    if (patch) states.set(name, applyPatch(states.get(name) ?? newTable, patch));
    else states.delete(name);
  }
  const those = (areShared: boolean): Share['tables'] =>
    Object.fromEntries(
      [...states].flatMap(([name, { shared, ...settings }]) =>
        shared === areShared ? [[name, settings]] : [],
      ),
    );
  function pruned<List extends { tables?: object }>(list: List): List {
    const remaining = Object.entries(list.tables ?? {}).filter(([name]) => edits.get(name) !== null);
    return list.tables ? { ...list, tables: Object.fromEntries(remaining) } : list;
  }
  const destinations = Object.entries(share.destinations).map(([name, own]) => [name, pruned(own)] as const);
  const switchedOff = those(false);
  return applyPatch(share, {
    tables: those(true),
    switchedOff: Object.keys(switchedOff).length > 0 ? switchedOff : null,
    tenantDefaults: share.tenantDefaults && pruned(share.tenantDefaults),
    destinations: Object.fromEntries(destinations),
  });
}

/** Every setting that differs. A table that was switched on or off has the one change of its `shared`. */
export function editChanges(from: Share, to: Share): SettingChange[] {
  const [before, after] = [tableStates(from), tableStates(to)];
  const names = new Set([...before.keys(), ...after.keys()]);
  const whole = (state?: TableState): object | undefined =>
    state?.shared ? applyPatch(state, { shared: null }) : state;
  const ofTables = [...names].flatMap((name) => {
    const [was, is] = [before.get(name), after.get(name)];
    return was && is
      ? settingChanges(was, is, ['tables', name])
      : [{ path: ['tables', name], from: whole(was), to: whole(is) }];
  });
  const rest = (share: Share): object => ({ ...share, tables: undefined, switchedOff: undefined });
  return [...ofTables, ...settingChanges(rest(from), rest(to))];
}
