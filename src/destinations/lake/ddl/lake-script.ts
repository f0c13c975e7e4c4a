import { mapConcurrently } from '../../../core/concurrency.ts';
import { LugeError, type Failure } from '../../../core/errors.ts';
import type { StorePath } from '../../../log/store-path.ts';
import { misreadMark } from '../iceberg/location.ts';
import { describeLake, type LakeOptions } from './describe-lake.ts';
import { findTables, noLakeTable, tablesAtOnce } from './find-tables.ts';
import { latestVersion } from './latest-version.ts';
import { tableNames } from './names.ts';
import type { Lake, QueryEngine, Step } from './query-engine.ts';

export interface LakeScript {
  /** Empty where no table can be opened. */
  readonly sql: string;
  /** The tables that it leaves out. One that is damaged holds back no other. */
  readonly failures: readonly Failure[];
}

/** The SQL that opens the tables under a root in an engine. */
export async function lakeScript(
  root: StorePath,
  engine: QueryEngine,
  options: LakeOptions,
): Promise<LakeScript> {
  const lake = describeLake(root, engine, options);
  const preparation = engine.prepare(lake);
  const { tables, others } = await findTables(root);
  const versions = await mapConcurrently(tables, tablesAtOnce, (table) =>
    latestVersion(root.at(table), engine),
  );
  const names = tableNames(tables, engine);
  const omissions = others.map((folder) => leftOut(folder, 'it is no lake table'));
  const failures: Failure[] = [];
  const openings: Step[][] = [];
  for (const [index, table] of tables.entries()) {
    const version = versions[index];
    if (!version) {
      omissions.push(leftOut(table, 'it has no version yet'));
    } else if (version instanceof LugeError) {
      omissions.push(leftOut(table, 'it cannot be opened'));
      failures.push(version);
    } else {
      const name = `${lake.schema}.${engine.identifier(names.get(table)!)}`;
      openings.push([...pathWarning(version.folder), ...engine.open({ ...version, name }, lake)]);
    }
  }
  if (openings.length + failures.length === 0) throw noLakeTable(root);
  if (openings.length === 0) return { sql: '', failures };

  const sections = [
    [{ comment: `The tables of ${quoted(root.url)}, for ${engine.title}.\n${engine.repeat}` }],
    [...endpointWarning(lake), ...omissions],
    preparation,
    ...openings,
  ];
  const texts = sections.filter((steps) => steps.length > 0).map((steps) => steps.map(stepText).join('\n'));
  return { sql: texts.join('\n\n'), failures };
}

function leftOut(folder: string, reason: string): Step {
  return { comment: `${quoted(folder)} is left out, as ${reason}.` };
}

/** The endpoint is not shown, as a URL can hold a password. */
function endpointWarning({ kind }: Lake): Step[] {
  const variable = ['AWS_ENDPOINT_URL_S3', 'AWS_ENDPOINT_URL'].find((name) => process.env[name]);
  if (kind !== 's3' || !variable) return [];
  return [
    { comment: `The bucket was read at ${variable}. Unless told of that, the engine looks for it at AWS.` },
  ];
}

/** Luge delivers to no such path, but a table may have been copied to one. */
function pathWarning(folder: StorePath): Step[] {
  const mark = misreadMark(folder);
  if (!mark) return [];
  return [
    {
      comment: `A reader may take the "${mark}" in this path for syntax. If so, rename the folder.`,
    },
  ];
}

/** For a comment: without what ends a line or a statement, opens a string, or starts one of Spark's variables. */
function quoted(text: string): string {
  const escape = (mark: string): string => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `"${text.replace(/[\p{Cc}\p{Zl}\p{Zp}\\'"`;{]/gu, escape)}"`;
}

function stepText(step: Step): string {
  return typeof step === 'string' ? `${step};` : step.comment.replace(/^/gm, '-- ');
}
