import { deletion } from '../deletion.ts';
import type { ShreddedTable } from '../load-state.ts';
import type { RecordedTable } from '../loaded-table.ts';
import { isFromRoot } from './shredded-tables.ts';

/** Deletes a root table's entities from Luge's own tables, and counts them. Other roots' entities stay. */
export async function deleteEntities(loaded: RecordedTable): Promise<number> {
  const own = (await liveShredded(loaded)).filter(({ kind }) => kind !== 'borrowed');
  let deleted = 0;
  // A transaction for each, as some targets limit the tables that one may change.
  for (const { name } of own) {
    const { rows, statements } = await deletion(loaded, [name], isFromRoot(loaded));
    if (rows > 0) await loaded.position.commit({}, statements);
    deleted += rows;
  }
  return deleted;
}

/** A sentence for each table of someone else's that has entities under this root's name, which may be theirs too. */
export async function borrowedLeft(loaded: RecordedTable): Promise<string[]> {
  const { session, name: root } = loaded;
  const left: string[] = [];
  for (const { name, kind } of await liveShredded(loaded))
    if (kind === 'borrowed' && (await deletion(loaded, [name], isFromRoot(loaded))).rows > 0)
      left.push(
        `Luge did not create "${name}" in ${session.schema}: look there for rows whose ref_root is '${root}'.`,
      );
  return left;
}

export async function liveShredded({ session, position }: RecordedTable): Promise<ShreddedTable[]> {
  const { shredded = [] } = position.state;
  if (shredded.length === 0) return [];
  const live = await session.describe(shredded.map(({ name }) => name));
  return shredded.filter(({ name }) => live.has(name));
}
