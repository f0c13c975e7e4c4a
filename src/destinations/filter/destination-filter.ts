import type { Connections } from '../../connectors/connections.ts';
import { partKey, partsOf } from '../../core/column-parts.ts';
import { sameType, type Column, type Field } from '../../core/column.ts';
import { isLugeError, LugeError } from '../../core/errors.ts';
import { matchColumn } from '../../core/names.ts';
import type { Followed } from '../../core/outcomes.ts';
import type { Engine } from '../../engine/engine.ts';
import { identifier, sqlType } from '../../engine/sql.ts';
import type { Manifest, Shape } from '../../log/manifest.ts';
import { stateAt } from '../../log/read/delivered-rows.ts';
import type { StorePath } from '../../log/store-path.ts';
import type { TableFolder } from '../../log/table-folder.ts';
import {
  sendsTableAsIs,
  isWithheld,
  includesName,
  filterProblems,
  filterSettings,
  type FilterSettings,
} from '../../settings/filter.ts';
import type { Destination, SharedTable } from '../../settings/shared-table.ts';
import { notesFolder, recipientId } from '../followed-folder.ts';
import { ColumnGuard, type AskDestination } from './column-guard.ts';
import { missingParts, type TableColumns } from './known-columns.ts';
import { Mask, maskSecret } from './mask.ts';
import {
  whereSubject,
  parseWhereClauses,
  requireColumns,
  requireCondition,
  type WhereClause,
} from './where.ts';

type KeyedColumns = TableColumns & Pick<Shape, 'key' | 'cursor' | 'createdAt'>;

/** What one destination gets of one table: `where`, `columns`, `exclude` and `mask`, for files and tables alike. */
export class DestinationFilter {
  private constructor(
    readonly table: SharedTable,
    readonly destination: Destination,
    readonly settings: FilterSettings,
    /** Where the share keeps notes about its destinations. */
    readonly notes: StorePath,
    private readonly whereClauses: readonly WhereClause[],
    private readonly mask?: Mask,
    private readonly guard?: ColumnGuard,
  ) {}

  static async open(
    connections: Connections,
    table: SharedTable,
    destination: Destination,
    askDestination: AskDestination,
  ): Promise<DestinationFilter> {
    const settings = filterSettings(destination, table.name);
    const whereClauses = await parseWhereClauses(
      settings.where.map((text) => ({ text, destination: destination.name, table: table.name })),
    );
    const mask =
      settings.mask.length > 0
        ? new Mask(await maskSecret(connections.directory), table.share, destination.name)
        : undefined;
    const notes = await notesFolder(connections, table);
    const guard = await ColumnGuard.open(connections, table, destination, askDestination);
    return new DestinationFilter(table, destination, settings, notes, whereClauses, mask, guard);
  }

  /** For the status: what is held back at the head of the share's log, if anything is. */
  get heldBackReport(): Pick<Followed, 'heldBack'> {
    const heldBack = this.guard?.seen ? this.heldBack(this.guard.seen) : [];
    return heldBack.length > 0 ? { heldBack } : {};
  }

  /** The columns and fields that wait to be allowed. */
  heldBack(shape: TableColumns): string[] {
    if (!this.guard) return [];
    const wanted = shape.columns.filter(({ name }) => !isWithheld(this.settings, name));
    return missingParts(wanted, this.guard.sendable(shape));
  }

  /** Stores which columns the destination may get. Call it only for a running share, never for settings on trial. */
  async saveKnownColumns(): Promise<void> {
    await this.guard?.save();
  }

  /** All that decides which rows and values the destination gets. Undefined where it gets the table as it is. */
  get contentSettings(): object | undefined {
    return sendsTableAsIs(this.settings) ? undefined : { ...this.settings, fingerprint: this.fingerprint };
  }

  get recipientId(): string {
    return recipientId(this.destination.name, this.table.name);
  }

  get hasWhere(): boolean {
    return this.whereClauses.length > 0;
  }

  /** The fingerprint of the mask's key, where anything is masked. */
  get fingerprint(): string | undefined {
    return this.mask?.fingerprint;
  }

  /** `recorded` is the fingerprint that the destination's rows were masked under. */
  requireSameSecret(recorded: string | undefined): void {
    if (!recorded || !this.mask || recorded === this.fingerprint) return;
    const { share, name } = this.table;
    throw new LugeError(
      'config-invalid',
      `Destination "${this.destination.name}" got "${name}" masked with another secret than this worker's, and the two would not join.`,
      `Give every worker the same LUGE_MASK_SECRET, or the same .luge/mask-secret. To change the secret, run "luge backfill ${share} --destination ${this.destination.name}".`,
    );
  }

  /** The table as the destination sees it. Refuses one that lacks a column which the settings name. */
  shape<S extends KeyedColumns>(shape: S): S {
    const { createdAt } = shape;
    const isMasked = (name: string): boolean => includesName(this.settings.mask, name);
    const columns = this.sentColumns(shape).map((column): Column =>
      isMasked(column.name) ? { name: column.name, type: { kind: 'text' }, sourceType: 'text' } : column,
    );
    const isHidden = createdAt && (isMasked(createdAt) || !columns.some(({ name }) => name === createdAt));
    return { ...shape, columns, createdAt: isHidden ? undefined : createdAt };
  }

  /** Whether a column that the table has had all along, from one shape to the other, is now allowed or held back. */
  getsOtherColumns(had: readonly Column[], from: Shape, to: Shape): boolean {
    const parts = (columns: readonly Column[]): Set<string> => new Set(partsOf(columns).map(partKey));
    const [sent, toSend, earlier] = [parts(had), parts(this.shape(to).columns), parts(from.columns)];
    return [...parts(to.columns)].some((part) => earlier.has(part) && sent.has(part) !== toSend.has(part));
  }

  /** A query for what the destination should hold at an entry of the share's log, with the columns of `shape`. */
  async state(engine: Engine, folder: TableFolder, manifest: Manifest): Promise<string> {
    return this.applyTo(engine, await stateAt(engine, folder, manifest), manifest.shape);
  }

  /** A query for what the destination gets of `rows`, which have the table's own columns. */
  async applyTo(engine: Engine, rows: string, shape: KeyedColumns): Promise<string> {
    return this.masked(`SELECT * FROM (${rows}) WHERE ${await this.condition(engine, shape)}`, shape);
  }

  /** SQL over the table's own columns that is true for the destination's rows. */
  async condition(engine: Engine, shape: KeyedColumns): Promise<string> {
    this.sentColumns(shape);
    const subject = whereSubject({ destination: this.destination.name, table: this.table.name });
    for (const where of this.whereClauses) await requireCondition(engine, where, shape.columns, subject);
    return ['true', ...this.whereClauses.map(({ sql }) => sql)].join(' AND ');
  }

  /** A query for `rows` with only the columns that are sent, masked, followed by `extra`. */
  masked(rows: string, shape: KeyedColumns, extra: readonly Field[] = []): string {
    const types = new Map(shape.columns.map(({ name, type }) => [name, type]));
    const values = [...this.sentColumns(shape), ...extra].map(({ name, type }) => {
      const value = identifier(name);
      if (this.mask && includesName(this.settings.mask, name))
        return `${this.mask.sql(value, type)} AS ${value}`;
      // A cast to a struct with fewer fields keeps those that it names.
      const lacksFields = types.has(name) && !sameType(types.get(name)!, type);
      return lacksFields ? `${value}::${sqlType(type)} AS ${value}` : value;
    });
    return `SELECT ${values.join(', ')} FROM (${rows})`;
  }

  /** The columns that are sent, as they are before masking. */
  sentColumns(shape: KeyedColumns): Column[] {
    const { columns, exclude, mask } = this.settings;
    const match = (name: string): Column => matchColumn(name, shape.columns, this.table.name);
    this.blamingSetting('exclude', () => exclude.forEach(match));
    this.blamingSetting('mask', () => mask.forEach(match));
    this.blamingSetting('where', () =>
      this.whereClauses.forEach((each) => requireColumns(each, shape.columns, this.table.name)),
    );
    const wanted = columns
      ? this.blamingSetting('columns', () => [...new Set(columns.map(match))])
      : shape.columns.filter(({ name }) => !includesName(exclude, name));
    const sent = this.guard?.narrow(wanted, shape) ?? wanted;

    const [problem = sent.length === 0 ? { path: ['exclude'], message: 'leaves no column' } : undefined] =
      filterProblems(this.settings, shape);
    if (!problem) return sent;
    const message = `In destination "${this.destination.name}", "${problem.path[0]}" of "${this.table.name}" ${problem.message}.`;
    throw new LugeError('config-invalid', message, 'Change the setting.');
  }

  /** Names the setting if `match` misses a column. That stops the table: a renamed column would be sent unprotected. */
  private blamingSetting<T>(setting: keyof FilterSettings, match: () => T): T {
    try {
      return match();
    } catch (error) {
      if (!isLugeError(error, 'column-not-found')) throw error;
      const optOut =
        setting === 'where' ? ' If they may have all its rows, set "unfiltered: true" on the table.' : '';
      throw new LugeError(
        error.code,
        `${error.message} Destination "${this.destination.name}" names it in "${setting}", and gets nothing of the table until that is settled.`,
        error.hint + optOut,
      );
    }
  }
}
