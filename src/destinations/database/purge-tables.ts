import type { TargetSession } from '../../connectors/target.ts';
import type { Purged } from '../../core/outcomes.ts';
import type { Share } from '../../settings/share.ts';
import { deliveredNames } from '../../settings/shared-table.ts';
import { someoneElses, type DestinationTask } from '../destination-driver.ts';
import { deletion } from './deletion.ts';
import { borrowedLeft, deleteEntities, liveShredded } from './iglu/delete-entities.ts';
import { ownerOf, placeOf, type RecordedTable } from './loaded-table.ts';
import { looksOurs } from './ownership.ts';
import { loadsTable, Position, readPositions } from './position.ts';

/** The database driver's `purge`. It goes by `_luge_loads`, which records each name before it is created. */
export async function purgeTables(
  { connections, destination, job }: DestinationTask,
  share: Share,
  spared: readonly string[],
): Promise<Purged[]> {
  const target = await connections.open('target', destination.connection);
  return target.session({ schema: destination.schema }, job, async (session) => {
    if (!(await session.describe([loadsTable.name])).has(loadsTable.name)) return [];
    const purged: Purged[] = [];
    for (const [stored, { state, ...row }] of await readPositions(session)) {
      const isIt = (name: string): boolean => session.dialect.storedName(name) === stored;
      if (!state || spared.some(isIt)) continue;
      const name = state.created.find(isIt) ?? stored;
      if (state.owner === ownerOf({ share: share.name }, destination))
        purged.push(await dropTables({ session, name, position: new Position(session, name, row, state) }));
      else if (deliveredNames(share, destination).some(isIt))
        purged.push(someoneElses(placeOf({ session, name })));
    }
    return purged;
  });
}

/** The position goes last, as it is what tells that the rest is Luge's. */
async function dropTables(table: RecordedTable): Promise<Purged> {
  const { session, position } = table;
  // A load that is still under way then fails, and one that comes later starts from the latest state.
  await position.commit({ settings: undefined });
  const own = [...(await session.describe(position.state.created))].filter(([, live]) =>
    looksOurs(session, live),
  );
  const [views = [], tables = []] = ['view', 'table'].map((kind) =>
    own.flatMap(([name, live]) => (live.kind === kind ? name : [])),
  );
  const { rows } = await deletion(table, tables, 'TRUE');
  await drop(session, 'VIEW', views);
  await drop(session, 'TABLE', tables);

  const entities = await deleteEntities(table);
  const unused = await unusedShredded(table);
  await drop(session, 'TABLE', unused);
  const unreached = await borrowedLeft(table);
  await position.forget();
  return {
    place: placeOf(table),
    removed: { table: tables.length + unused.length, row: rows + entities },
    unreached,
  };
}

/** Luge's own tables of entities that are empty, and that no other root table loads into. */
async function unusedShredded(table: RecordedTable): Promise<string[]> {
  const { session, name: root } = table;
  const own = (await liveShredded(table)).filter(({ kind }) => kind !== 'borrowed');
  if (own.length === 0) return [];
  const others = [...(await readPositions(session))]
    .filter(([stored]) => stored !== session.dialect.storedName(root))
    .flatMap(([, { state }]) => state?.shredded?.map(({ name }) => name) ?? []);
  const unused: string[] = [];
  for (const { name } of own)
    if (!others.includes(name) && (await deletion(table, [name], 'TRUE')).rows === 0) unused.push(name);
  return unused;
}

/** Never with CASCADE: a view that someone has built on it is theirs. */
async function drop(session: TargetSession, kind: 'VIEW' | 'TABLE', names: readonly string[]): Promise<void> {
  for (const name of names) await session.run([`DROP ${kind} ${session.table(name)}`]);
}
