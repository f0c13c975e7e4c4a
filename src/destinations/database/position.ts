import type { TableDefinition } from '../../connectors/target-table.ts';
import { loadsTableName, type Filling, type TargetSession } from '../../connectors/target.ts';
import { LugeError } from '../../core/errors.ts';
import type { LoadState } from './load-state.ts';

const text = { kind: 'text' } as const;
const bigint = { kind: 'integer', bits: 64 } as const;

/**
 * One row for each loaded table of a schema. `log_id` and `entry` repeat what `state` holds, for people.
 * A state that is too long for its column goes on in rows whose revisions are -1, -2 and so on.
 */
export const loadsTable: TableDefinition = {
  name: loadsTableName,
  columns: [
    { name: 'table_name', type: text },
    { name: 'revision', type: bigint },
    { name: 'log_id', type: text },
    { name: 'entry', type: bigint },
    { name: 'state', type: text },
  ],
};

export interface PositionRecord {
  /** Rises with every change, so that a writer can tell whether anything happened since it read. */
  readonly revision: number;
  readonly state?: LoadState;
  /** Whether the state takes several rows. */
  readonly isSplit: boolean;
}

interface Row {
  readonly revision: number;
  readonly json: string;
}

/** The rows of `_luge_loads`, which must exist: all of them, or those of some tables. By stored name. */
export async function readPositions(
  session: TargetSession,
  names?: readonly string[],
): Promise<Map<string, PositionRecord>> {
  const { dialect } = session;
  const [name, revision, state] = ['table_name', 'revision', 'state'].map((column) => dialect.quote(column));
  const wanted = names?.map((table) => dialect.literal(dialect.storedName(table)));
  const rows = await session.query(
    `SELECT ${name}, ${revision}, ${state} FROM ${session.table(loadsTable.name)}
     ${wanted ? `WHERE ${name} IN (${wanted.join(', ')})` : ''}`,
  );
  const byTable = new Map<string, Row[]>();
  for (const [table, number, json] of rows.sort((a, b) => Number(b[1]) - Number(a[1]))) {
    const row = { revision: Number(number), json: json ?? '' };
    byTable.set(table ?? '', [...(byTable.get(table ?? '') ?? []), row]);
  }
  return new Map([...byTable].map(([table, own]) => [table, recordedIn(own)]));
}

/** Given a table's rows, the highest revision first. */
function recordedIn([latest, ...others]: readonly Row[]): PositionRecord {
  const continued = others.filter(({ revision }) => revision < 0);
  const json = [latest!, ...continued].map((row) => row.json).join('');
  const state = json ? (JSON.parse(json) as LoadState) : undefined;
  return { revision: latest!.revision, state, isSplit: continued.length > 0 };
}

/** Cuts text between characters. */
function piecesOf(text: string, mostBytes = Infinity): string[] {
  if (Buffer.byteLength(text) <= mostBytes) return [text];
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(mostBytes));
  return [text.slice(0, read), ...piecesOf(text.slice(read), mostBytes)];
}

/** A table's row in `_luge_loads`. Every change to the table commits together with a move of it. */
export class Position {
  constructor(
    private readonly session: TargetSession,
    private readonly name: string,
    /** Absent where the table has no row yet. */
    private recorded: Omit<PositionRecord, 'state'> | undefined,
    public state: LoadState,
  ) {}

  /** Runs the statements and records the changes, or does neither and throws `conflict` if another load came first. */
  async commit(
    changes: Partial<LoadState>,
    statements: readonly string[] = [],
    filling?: Filling,
  ): Promise<void> {
    const { dialect } = this.session;
    const state = { ...this.state, ...changes };
    const expected = this.recorded?.revision ?? (await this.insertRow());
    const [first = '', ...rest] = piecesOf(JSON.stringify(state), dialect.mostTextBytes);
    const values = {
      revision: expected + 1,
      log_id: dialect.literal(state.reached?.log ?? ''),
      entry: state.reached?.entry ?? 0,
      state: dialect.literal(first),
    };
    const assignments = Object.entries(values).map(
      ([column, value]) => `${dialect.quote(column)} = ${value}`,
    );
    const revision = dialect.quote('revision');
    // Warehouses enforce no unique key, so a late attempt can add a second row at revision 0. NOT EXISTS ignores it.
    const guard = `UPDATE ${this.loads} SET ${assignments.join(', ')} WHERE ${this.isMine} AND ${revision} = ${expected}
      AND NOT EXISTS (SELECT 1 FROM ${this.loads} AS later WHERE ${this.isMine} AND ${revision} > ${expected})`;
    if (!(await this.session.commit(guard, [...this.continuing(rest), ...statements], filling))) {
      throw new LugeError(
        'conflict',
        `Another load changed "${this.name}" meanwhile, so nothing was changed.`,
        'Try again.',
      );
    }
    this.recorded = { revision: expected + 1, isSplit: rest.length > 0 };
    this.state = state;
  }

  /** Deletes the row, once all that it records is gone. */
  forget(): Promise<void> {
    return this.session.run([`DELETE FROM ${this.loads} WHERE ${this.isMine}`]);
  }

  /** The statements that replace the extra rows of a state that is too long for one. */
  private continuing(pieces: readonly string[]): string[] {
    const { dialect } = this.session;
    const [name, revision, state] = ['table_name', 'revision', 'state'].map((column) =>
      dialect.quote(column),
    );
    const table = dialect.literal(dialect.storedName(this.name));
    const rows = pieces.map((piece, index) => `(${table}, ${-1 - index}, ${dialect.literal(piece)})`);
    return [
      ...(this.recorded?.isSplit
        ? [`DELETE FROM ${this.loads} WHERE ${this.isMine} AND ${revision} < 0`]
        : []),
      ...(rows.length > 0
        ? [`INSERT INTO ${this.loads} (${name}, ${revision}, ${state}) VALUES ${rows.join(', ')}`]
        : []),
    ];
  }

  private async insertRow(): Promise<number> {
    const { session, loads } = this;
    const { dialect } = session;
    if (!(await session.describe([loadsTable.name])).has(loadsTable.name)) {
      await session.createSchema();
      await session.run(dialect.createTable(loads, loadsTable));
    }
    await session.run([
      `INSERT INTO ${loads} (${dialect.quote('table_name')}, ${dialect.quote('revision')})
       SELECT ${dialect.literal(dialect.storedName(this.name))}, 0 FROM (SELECT 1 AS one) AS seed
       WHERE NOT EXISTS (SELECT 1 FROM ${loads} WHERE ${this.isMine})`,
    ]);
    return 0;
  }

  private get loads(): string {
    return this.session.table(loadsTable.name);
  }

  private get isMine(): string {
    const { dialect } = this.session;
    return `${dialect.quote('table_name')} = ${dialect.literal(dialect.storedName(this.name))}`;
  }
}
