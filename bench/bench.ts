import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startPostgres } from '../test/support/postgres.ts';
import { createTable, type Table } from './table.ts';

type Cleanup = () => unknown;

/** What jobs share: their size, a Postgres server, its tables, and scratch space. */
export class Bench {
  private readonly root = mkdtempSync(join(tmpdir(), 'luge-bench-'));
  private readonly tables = new Map<string, Promise<Table>>();
  private readonly cleanups: Cleanup[] = [];
  private server?: ReturnType<typeof startPostgres>;

  constructor(
    /** The size of the main table. Jobs scale their data by it. */
    readonly rows: number,
    readonly runs: number,
  ) {}

  /** Tables fit in its memory, so that neither side is timed waiting for a disk. */
  postgres(): ReturnType<typeof startPostgres> {
    const settings = { fsync: 'off', shared_buffers: '1GB', max_wal_size: '4GB', wal_level: 'logical' };
    return (this.server ??= startPostgres(settings));
  }

  /** The table of a file under tables/. Jobs share it, and must not change it. */
  table(name: string): Promise<Table> {
    if (!this.tables.has(name)) this.tables.set(name, this.newTable(name));
    return this.tables.get(name)!;
  }

  /** A copy that is the job's own, in a database of its own. */
  async newTable(name: string, rows = this.rows): Promise<Table> {
    return createTable(await this.postgres(), name, rows, mkdtempSync(join(this.root, 'table-')));
  }

  /** A new folder that is removed after the job. */
  folder(): string {
    const folder = mkdtempSync(join(this.root, 'job-'));
    this.afterJob(() => rmSync(folder, { recursive: true, force: true }));
    return folder;
  }

  /** The last to be added is the first to run. */
  afterJob(cleanup: Cleanup): void {
    this.cleanups.push(cleanup);
  }

  async endJob(): Promise<void> {
    while (this.cleanups.length > 0) await this.cleanups.pop()!();
  }

  async close(): Promise<void> {
    await this.endJob();
    await (await this.server)?.stop();
    rmSync(this.root, { recursive: true, force: true });
  }
}
