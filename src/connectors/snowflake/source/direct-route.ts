import type { Column } from '../../../core/column.ts';
import { mapConcurrently } from '../../../core/concurrency.ts';
import { isLugeError, LugeError } from '../../../core/errors.ts';
import type { Job } from '../../../core/job.ts';
import { methods } from '../../../core/method.ts';
import { Engine } from '../../../engine/engine.ts';
import { firstMistyped } from '../../../engine/first-mistyped.ts';
import { haveSchema } from '../../../engine/parquet/same-schema.ts';
import { identifier } from '../../../engine/sql.ts';
import { storedColumns } from '../../../engine/stored-types.ts';
import type { Store } from '../../../stores/store.ts';
import type { ReadPlan } from '../../source.ts';
import type { Session } from '../session.ts';
import { isFinal } from '../snowflake-error.ts';
import { literal, objectName, snowflakeUrl, stagePath } from '../sql.ts';
import { folderOf, isAbandoned } from '../transit-folders.ts';
import { nullable } from './expressions.ts';
import { mappingOf } from './unload-mappings.ts';
import { baseName, homeOf, unloadedFiles, unloadStatement } from './unload.ts';
import type { PartGroup, Route, Unload, UnloadedFile } from './unload.ts';

const filesPerGroup = 64;
const parallelCopies = 16;

/** Shows whether Snowflake declares a column required where it can tell that it holds no NULL. */
const neverNull: Column = { name: '_luge_sample', type: { kind: 'boolean' }, sourceType: 'BOOLEAN' };

/** With neither, only their schema differs. */
export interface Mismatch {
  /** The first column that they would not hold exactly. */
  readonly inexact?: Column;
  /** Why there would be none. */
  readonly refusal?: LugeError;
}

/** Why Snowflake cannot unload this table's files to the store at all, if it cannot. */
export function storeObstacle(store: Store, { settings }: ReadPlan): string | undefined {
  const { stage, storageIntegration } = store.warehouseAccess ?? {};
  if (!stage && !storageIntegration) return 'the store has no "stage" or "storageIntegration"';
  return settings.root === ''
    ? 'with an empty prefix, the store has no place where readers would not find unfinished files'
    : undefined;
}

/**
 * Unloads to the store, so that no row crosses the worker. Snowflake ends every name in `.parquet`, which a
 * reader's glob would match, so files land outside ROOT and the store then copies them to staging.
 */
export class DirectRoute implements Route {
  private readonly home: string;

  constructor(
    private readonly session: Session,
    private readonly plan: ReadPlan,
    private readonly staging: { readonly store: Store; readonly folder: string },
    private readonly partBytes: number,
    private readonly job: Job,
  ) {
    this.home = `_luge-unload/${homeOf(plan)}`;
  }

  /**
   * How Snowflake's own files would differ from the worker's, if they would. Nobody will look inside them, so a
   * row of NULLs goes first. It also shows that the stage leads to the store before any real row is sent.
   */
  async mismatch(columns: readonly Column[], folder: string): Promise<Mismatch | undefined> {
    const converted = columns.find((column) => mappingOf(column).restore);
    if (converted) return { inexact: converted };
    return this.compareSample(columns, folder).catch((error: unknown) => {
      if (isFinal(error) && error.code !== 'config-invalid') return { refusal: error };
      throw error;
    });
  }

  private async compareSample(columns: readonly Column[], folder: string): Promise<Mismatch | undefined> {
    const nulls = columns.map(
      (column) => `CAST(NULL AS ${mappingOf(column).unloadAs}) AS ${identifier(column.name)}`,
    );
    const values = [...nulls, `${nullable('FALSE')} AS ${identifier(neverNull.name)}`];
    const [sample] = unloadedFiles(
      await this.session.rows(this.statement(folder, `SELECT ${values.join(', ')}`)),
    );
    return Engine.use(this.job, async (engine) => {
      const file = engine.scratchPath('sample');
      await this.staging.store
        .download(`${this.home}/${folder}/${sample?.name}`, file, this.job)
        .catch((error: unknown) => {
          throw isLugeError(error, 'not-found') ? this.misplaced() : error;
        })
        .finally(() => this.release(folder));
      const mistyped = await firstMistyped(engine, file, columns);
      if (mistyped) return { inexact: mistyped.column };
      // A `full` version is one unload, so its files agree in any case.
      if (methods[this.plan.settings.method].increments === 'none') return undefined;
      const stored = storedColumns([...columns, neverNull], { types: 'native' });
      return (await haveSchema(engine, [file], stored)) ? undefined : {};
    });
  }

  statement(folder: string, query: string): string {
    const { store } = this.staging;
    const { stage, storageIntegration = '' } = store.warehouseAccess ?? {};
    const path = `${this.home}/${folder}`;
    if (stage)
      return unloadStatement(
        stagePath(this.session.account.settings, stage, `${path}/`),
        query,
        this.partBytes,
      );
    const url = literal(`${snowflakeUrl(store, path)}/`);
    return unloadStatement(
      url,
      query,
      this.partBytes,
      `STORAGE_INTEGRATION = ${objectName(storageIntegration)}`,
    );
  }

  async list(folder: string): Promise<UnloadedFile[]> {
    const objects = await this.staging.store.list(`${this.home}/${folder}`);
    return objects.map(({ path, bytes }) => ({ name: baseName(path), bytes }));
  }

  /** Only the query's result, which lasts a day, has each file's rows. */
  async recall({ queryId, folder }: Unload): Promise<UnloadedFile[] | undefined> {
    const result = await this.session.outcome(queryId);
    const files = result && unloadedFiles(result);
    return files && (await this.holds(folder, files)) ? files : undefined;
  }

  async *deliver(folder: string, files: readonly UnloadedFile[]): AsyncIterable<PartGroup> {
    if (!(await this.holds(folder, files))) throw this.misplaced();
    for (let start = 0; start < files.length; start += filesPerGroup) {
      const group = files.slice(start, start + filesPerGroup);
      const parts = await mapConcurrently(group, parallelCopies, async ({ name, bytes, rows }) => {
        const path = `${this.staging.folder}/${name.replaceAll('.', '-')}`;
        await this.staging.store.copy(`${this.home}/${folder}/${name}`, path, this.job);
        return { kind: 'staged' as const, path, bytes, rows: rows! };
      });
      yield { parts, files: group.length };
    }
  }

  async release(folder: string): Promise<void> {
    const { store } = this.staging;
    const paths = (await store.list(this.home)).map(({ path }) => path);
    await store.delete(paths.filter((path) => folderOf(path) === folder || isAbandoned(folderOf(path))));
    await store.prune?.(this.home);
  }

  private async holds(folder: string, files: readonly UnloadedFile[]): Promise<boolean> {
    const sizes = new Map((await this.list(folder)).map(({ name, bytes }) => [name, bytes]));
    return files.every(({ name, bytes }) => sizes.get(name) === bytes);
  }

  private misplaced(): LugeError {
    return new LugeError(
      'config-invalid',
      `The files that Snowflake unloaded are not in ${this.staging.store.url('')} as it reported them.`,
      `Give the store's "stage" exactly that URL, and no client-side encryption.`,
    );
  }
}
