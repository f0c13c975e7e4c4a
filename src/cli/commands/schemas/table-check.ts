import type { Connections } from '../../../connectors/connections.ts';
import type { Target } from '../../../connectors/target.ts';
import { LugeError, toFailure } from '../../../core/errors.ts';
import type { Job } from '../../../core/job.ts';
import { criterionOf, parseSchemaKey, type SchemaKey } from '../../../core/schema-key.ts';
import { openRegistry } from '../../../destinations/database/iglu/open-registry.ts';
import { checkTables, type TableCheck } from '../../../destinations/database/iglu/table-check.ts';
import { withJob } from '../../../engine/scratch.ts';
import { inEachDatabase } from '../../each-database.ts';
import { interruption } from '../../interruption.ts';
import { paint, print, printJson, visible } from '../../output.ts';
import { hostConnection, openHost, type HostOptions } from './host-flags.ts';
import { schemasToCheck, type SchemaToCheck, type TableCheckFlags } from './schemas-to-check.ts';

interface Options extends TableCheckFlags {
  readonly schema?: string;
}

export async function tableCheck(target: string | undefined, options: Options): Promise<void> {
  const only = options.schema === undefined ? undefined : parseSchemaKey(options.schema);
  if (options.schema !== undefined && !only) {
    throw new LugeError(
      'usage',
      `"${options.schema}" is not a schema key such as iglu:com.example/thing/jsonschema/1-0-0.`,
      "For the database's schema, use --dbschema.",
    );
  }
  const { connections, schemas } = await schemasToCheck(target, options, only?.vendor);
  const { results: reports, failures } = await withJob({ signal: interruption }, (job) =>
    inEachDatabase(schemas, titleOf, async ({ roster, ...toCheck }) => {
      const check = (all: Connections): Promise<TableCheck[]> =>
        checkSchema(all, toCheck, { ...options, only }, job);
      return { ...toCheck, tables: await (roster ? roster.use(check) : check(connections)) };
    }),
  )
    .catch((error: unknown) => {
      const { code, message, hint } = toFailure(error);
      throw new LugeError(code, connections.redact(message), hint);
    })
    .finally(() => connections.close());

  if (reports.some(({ tables }) => tables.some(({ result }) => result === 'not matched')))
    process.exitCode = 1;
  if (options.json) return printJson({ databases: reports, failures });
  for (const report of reports) {
    if (schemas.length > 1) print(paint('bold', visible(titleOf(report))));
    print(reportLines(report.tables).map(visible).join('\n'));
  }
}

function titleOf({ connection, schema }: SchemaToCheck): string {
  return schema ? `${connection}, schema ${schema}` : connection;
}

async function checkSchema(
  connections: Connections,
  toCheck: SchemaToCheck,
  { only, ...options }: HostOptions & { only?: SchemaKey },
  job: Job,
): Promise<TableCheck[]> {
  const registry = await openRegistry(toCheck.registries, connections);
  const family =
    only && (await registry.keys(job.signal)).filter((key) => criterionOf(key) === criterionOf(only));
  const documents = await registry.read(job.signal, family);
  if (documents.length === 0) {
    throw new LugeError(
      'not-found',
      `The registry shows no schema${only ? ` of ${criterionOf(only)}` : 's'}.`,
      'Check its folder, or its URL and API key.',
    );
  }
  const check = (target: Target): Promise<TableCheck[]> =>
    target.session({ schema: toCheck.schema, readOnly: true }, job, (session) =>
      checkTables(documents, session),
    );
  if (toCheck.connection !== hostConnection)
    return check(await connections.open('target', toCheck.connection));
  const host = await openHost(options, job);
  return check(host).finally(() => host.close());
}

const headings = {
  'not deployed': 'Not deployed:',
  matched: 'Matched:',
  'not matched': 'Unmatched:',
} as const;

/** Worded as igluctl's report is, for the scripts that read it. */
function reportLines(tables: readonly TableCheck[]): string[] {
  const having = (result: string): TableCheck[] => tables.filter((table) => table.result === result);
  const sections = Object.entries(headings).flatMap(([result, heading]) =>
    having(result).length > 0 ? [heading, ...having(result).flatMap(tableLines), '-'.repeat(22)] : [],
  );
  const count = (result: keyof typeof headings): number => having(result).length;
  return [
    ...sections,
    `Unmatched: ${count('not matched')}, Matched: ${count('matched')}, Not Deployed: ${count('not deployed')}`,
  ];
}

function tableLines({ schema, result, issues, expected, existing }: TableCheck): string[] {
  const verdict = `Table for ${schema} is ${result}`;
  if (issues.length === 0) return [verdict];
  const rule = '-'.repeat(17);
  return [
    `${verdict}. Issues:`,
    ...issues.map((issue) => `* ${issue}`),
    rule,
    'Expected columns:',
    ...expected,
    rule,
    'Existing columns:',
    ...existing,
  ];
}
