// Which keys differ between two snapshots, by the writes that the log has of them.
import type { SeenTransactions } from '../../connectors/change-log.ts';
import type { Engine } from '../../engine/engine.ts';

export interface ChangedKeys {
  /** How many must have a row now, and how many had one and now have none. */
  readonly present: number;
  readonly gone: number;
  /** False if some key came or went twice over, so that a write is missing. */
  readonly addsUp: boolean;
  /** The first entry of the backlog with a write that the later snapshot does not see. */
  readonly firstUnseen?: number;
  /** Each text is some of the keys, joined by commas. */
  batches(which: 'gone' | 'not gone'): AsyncIterable<string>;
}

/** Small enough to share out among a few connections, and large enough for the round trips not to count. */
const batch = { keys: 20_000, bytes: 4_000_000 };

/** `writes` is a query for a list's files. A write counts if `after` sees its transaction, and `before` did not. */
export async function changedKeys(
  engine: Engine,
  writes: string,
  before: SeenTransactions,
  after: SeenTransactions,
): Promise<ChangedKeys> {
  await engine.run(
    `CREATE OR REPLACE TEMP TABLE changed AS SELECT key, sum(net)::INTEGER AS net, min(net) < 0 AS went
     FROM (${writes}) WHERE ${isSeen(after)} AND NOT ${isSeen(before)} GROUP BY key`,
  );
  const [row] = await engine.all<
    Record<'present' | 'uncertain' | 'gone' | 'odd' | 'longest' | 'firstUnseen', string | null>
  >(
    `SELECT count(*) FILTER (net > 0 OR NOT went) AS present, count(*) FILTER (net = 0 AND went) AS uncertain,
       count(*) FILTER (net < 0) AS gone, count(*) FILTER (abs(net) > 1) AS odd, max(strlen(key)) AS longest,
       (SELECT min(entry) FROM (${writes}) WHERE NOT ${isSeen(after)}) AS "firstUnseen"
     FROM changed`,
  );
  const [present, uncertain, gone] = [Number(row!.present), Number(row!.uncertain), Number(row!.gone)];
  const size = Math.ceil(Math.min(batch.keys, batch.bytes / Number(row!.longest ?? 1)));
  return {
    present,
    gone,
    addsUp: Number(row!.odd) === 0,
    firstUnseen: row!.firstUnseen === null ? undefined : Number(row!.firstUnseen),
    async *batches(which) {
      const keys = `SELECT string_agg(key, ',') FROM changed WHERE net ${which === 'gone' ? '<' : '>='} 0`;
      for (let first = 0; first < present + uncertain + gone; first += size) {
        const text = await engine.text(`${keys} AND ${rowNumber} BETWEEN ${first} AND ${first + size - 1}`);
        if (text !== undefined) yield text;
      }
    },
  };
}

/** A table that was made in one statement has its rows numbered from 0, without gaps. */
const rowNumber = 'rowid';

function isSeen({ below, except }: SeenTransactions): string {
  return `(writer < ${BigInt(below)} AND writer NOT IN (${[-1, ...except.map(BigInt)].join(', ')}))`;
}
