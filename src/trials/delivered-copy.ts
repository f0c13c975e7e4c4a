import type { Connections } from '../connectors/connections.ts';
import type { Extraction, ReadPlan, RowReader, Source } from '../connectors/source.ts';
import type { Field } from '../core/column.ts';
import { fromFailure } from '../core/errors.ts';
import type { Finding } from '../core/finding.ts';
import type { Job } from '../core/job.ts';
import type { BackfillRequest, SyncOutcome } from '../core/outcomes.ts';
import { Engine } from '../engine/engine.ts';
import { mapColumns } from '../engine/sql.ts';
import { toCsvValue } from '../engine/text-values.ts';
import { readTable } from '../log/read/read-table.ts';
import { StorePath } from '../log/store-path.ts';
import { openTableFolder, type TableFolder } from '../log/table-folder.ts';
import type { SharedTable } from '../settings/shared-table.ts';
import { planner } from '../sync/plan-read.ts';
import { probeTables } from '../sync/probe-tables.ts';
import { runSync } from '../sync/sync-table.ts';
import type { Texts } from './sample-table.ts';

/** A trial's delivery folder. */
export class DeliveredCopy {
  /** Whether the source has written any file to the store itself. */
  wasDirect = false;

  constructor(
    private readonly connections: Connections,
    private readonly table: SharedTable,
  ) {}

  /** Whether a tick would go on to read the table. */
  async looksChanged(job: Job): Promise<boolean> {
    const [probe] = await probeTables(this.connections, [this.table], job);
    if (probe?.failure) throw fromFailure(probe.failure);
    return probe?.changed === true;
  }

  async sync(job: Job, backfill?: BackfillRequest): Promise<SyncOutcome> {
    const { source, plan, folder } = await this.open(job);
    const address = this.connections.address(this.table.source);
    return runSync({ source: this.watching(source), address, plan, folder, backfill }, job);
  }

  /** An error of `luge check`, or else its warning of a fast route that failed, which a sync goes round in silence. */
  async objection(job: Job): Promise<Finding | undefined> {
    const { source, plan, folder } = await this.open(job);
    const findings = await source.check(plan, folder.files.store);
    return findings.find(({ level }) => level === 'error') ?? findings.find(({ isDetour }) => isDetour);
  }

  /** As `luge read` gives them. */
  async read(job: Job): Promise<{ columns: readonly Field[]; rows: Texts[] }> {
    const { store, root, folder } = this.table;
    const place = new StorePath(await this.connections.open('store', store), root);
    return Engine.use(job, async (engine) => {
      const { query, columns } = await readTable(engine, place, folder);
      const rows = await engine.all<Texts>(`SELECT ${mapColumns(columns, toCsvValue)} FROM (${query})`);
      const inLowerCase = (row: Texts): Texts =>
        Object.fromEntries(Object.entries(row).map(([name, text]) => [name.toLowerCase(), text]));
      return { columns, rows: rows.map(inLowerCase) };
    });
  }

  private async open(job: Job): Promise<{ source: Source; plan: ReadPlan; folder: TableFolder }> {
    const { connections, table } = this;
    const source = await connections.open('source', table.source);
    const plan = (await planner(source, [table], job))(table);
    return { source, plan, folder: await openTableFolder(connections, table) };
  }

  private watching(source: Source): RowReader {
    return {
      catalog: source.catalog.bind(source),
      changeTokens: source.changeTokens.bind(source),
      highMark: source.highMark.bind(source),
      wasWrittenBelow: source.wasWrittenBelow?.bind(source),
      hashing: source.hashing?.bind(source),
      openSnapshot: source.openSnapshot?.bind(source),
      extract: async (request, job) => {
        const extraction = await source.extract(request, job);
        const { parts, hashing, keyIsUnique, resumed } = extraction;
        const [summary, close] = [extraction.summary.bind(extraction), extraction.close.bind(extraction)];
        return { parts: this.noting(parts), hashing, keyIsUnique, resumed, summary, close };
      },
    };
  }

  private async *noting(parts: Extraction['parts']): Extraction['parts'] {
    for await (const part of parts) {
      this.wasDirect ||= part.kind === 'staged';
      yield part;
    }
  }
}
