import type { Column } from '../../core/column.ts';
import { isLugeError, LugeError } from '../../core/errors.ts';
import { matchColumn } from '../../core/names.ts';
import { Engine } from '../../engine/engine.ts';
import { withJob } from '../../engine/scratch.ts';
import { literal, noRows } from '../../engine/sql.ts';
import { digest } from '../../system/digest.ts';
import { uncastableConstant } from './where-faults.ts';
import { readExpression, type ColumnUse, type SyntaxNode } from './where-syntax.ts';

/** A `where` that is known to be one expression whose value depends on the row alone. */
export interface WhereClause {
  readonly sql: string;
  readonly uses: readonly ColumnUse[];
}

interface Parsed {
  readonly error_message?: string;
  readonly statements?: readonly { readonly node: { readonly select_list?: readonly SyntaxNode[] } }[];
}

/** DuckDB says which functions are consistent, but not which macros, and it is wrong about those named here. */
const rowFunctionsQuery = `
  SELECT lower(function_name) AS name FROM duckdb_functions()
  WHERE function_type IN ('scalar', 'macro') AND NOT regexp_matches(function_name, '^(current_|version$|json_(de)?serialize_)')
  GROUP BY ALL HAVING bool_and(
    CASE function_type WHEN 'scalar' THEN stability IS NOT DISTINCT FROM 'CONSISTENT'
    ELSE regexp_matches(function_name, '^(list_|array_|map_contains|md5_|(nullif|if|split_part|date_add|days_in_month|fmod|fdiv|json)$)') END)`;

let rowFunctions: ReadonlySet<string> | undefined;
const known = new Map<string, WhereClause>();
/** Digests of each `where` with the columns that it was found to suit. */
const suited = new Set<string>();

/** A `where` as it was written, and whose it is. */
export interface WrittenWhere {
  readonly text: string;
  readonly destination: string;
  readonly table?: string;
}

/**
 * Parses each `where`, and refuses one that is invalid whatever the table. Starting DuckDB is slow, so they share
 * one.
 */
export async function parseWhereClauses(written: readonly WrittenWhere[]): Promise<WhereClause[]> {
  const unknown = written.filter(({ text }) => !known.has(text));
  if (unknown.length > 0) {
    await withJob({}, (job) =>
      Engine.use(job, async (engine) => {
        for (const each of unknown) known.set(each.text, await parse(engine, each.text, whereSubject(each)));
      }),
    );
  }
  return written.map(({ text }) => known.get(text)!);
}

/** The start of a message about a `where`. */
export function whereSubject({ destination, table }: Omit<WrittenWhere, 'text'>): string {
  return `The "where" of destination "${destination}"${table === undefined ? '' : ` for "${table}"`}`;
}

/** Refuses a `where` that names an unknown column, or uses without a cast one whose values are only held as text. */
export function requireColumns({ uses }: WhereClause, columns: readonly Column[], table: string): void {
  for (const { name, isCast } of uses) {
    const { type, fallback } = matchColumn(name, columns, table);
    if (isCast) continue;
    if (fallback && type.kind === 'text') {
      throw new LugeError(
        'config-invalid',
        `"${name}" of "${table}" goes as ${fallback}, since a value did not fit its type, and "where" would compare it as text.`,
        `See that the condition suits that text, and say so with a cast, as in ${name}::VARCHAR.`,
      );
    }
    if (type.kind !== 'numeric') continue;
    throw new LugeError(
      'config-invalid',
      `"${name}" of "${table}" is a number of any size, held as text, and "where" would compare it as text.`,
      `Say how to read it, as in ${name}::DECIMAL(38,9) or ${name}::DOUBLE.`,
    );
  }
}

/** Refuses a `where` that does not give true or false for these columns' types. */
export async function requireCondition(
  engine: Engine,
  { sql, uses }: WhereClause,
  columns: readonly Column[],
  subject: string,
): Promise<void> {
  const pair = digest([sql, columns]);
  if (suited.has(pair)) return;
  const [result] = await engine
    .describe(`SELECT ${sql} FROM (${noRows(columns)})`)
    .catch((error: unknown) => {
      throw isLugeError(error, 'query-failed')
        ? refusal(subject, `does not suit its columns (${error.message})`)
        : error;
    });
  const type = String(result?.type);
  if (type !== 'BOOLEAN') throw refusal(subject, `gives a value of type ${type}, not true or false`);
  const used = columns.filter((column) =>
    uses.some(({ name }) => name.toLowerCase() === column.name.toLowerCase()),
  );
  const constant = used.length > 0 && (await uncastableConstant(engine, sql, used));
  if (constant) throw refusal(subject, `does not suit its columns (${constant})`);
  suited.add(pair);
}

async function parse(engine: Engine, text: string, subject: string): Promise<WhereClause> {
  if (text.includes('\0')) throw refusal(subject, 'holds a NUL');
  // Only a single expression parses both alone and in parentheses. The line break ends a comment.
  const sql = `(${text}\n)`;
  const treeOf = async (expression: string): Promise<SyntaxNode> => {
    const json = await engine.text(`SELECT json_serialize_sql(${literal(`SELECT ${expression}`)})`);
    const { error_message: problem, statements = [] } = JSON.parse(json ?? '{}') as Parsed;
    const [tree, ...others] = statements.flatMap(({ node }) => node.select_list ?? []);
    if (tree && others.length === 0) return tree;
    throw refusal(subject, `is not one expression${problem ? ` (${problem})` : ''}`);
  };
  await treeOf(text);
  const tree = await treeOf(sql);

  rowFunctions ??= new Set((await engine.all<{ name: string }>(rowFunctionsQuery)).map(({ name }) => name));
  const { uses, refusals } = readExpression(tree, rowFunctions);
  if (refusals[0]) throw refusal(subject, refusals[0]);
  return { sql, uses };
}

function refusal(subject: string, cause: string): LugeError {
  return new LugeError(
    'config-invalid',
    `${subject} ${cause}.`,
    `Write one condition on the row's own columns, in DuckDB's SQL, such as "tenant = 'globex'".`,
  );
}
