import { loadConfig } from '../../config/load-config.ts';
import { Connections } from '../../connectors/connections.ts';
import { LugeError } from '../../core/errors.ts';
import { formatCount } from '../../core/quantities.ts';
import { withJob } from '../../engine/scratch.ts';
import { previewDestination, type TablePreview } from '../../recipients/preview.ts';
import { Roster } from '../../recipients/roster.ts';
import { destinationOf } from '../../settings/shared-table.ts';
import { interruption, unlessInterrupted } from '../interruption.ts';
import type { TargetOptions } from '../options.ts';
import {
  groupFailures,
  paint,
  print,
  printFailure,
  printJson,
  tabulate,
  visible,
  warningLine,
} from '../output.ts';
import { exitCodeOf } from '../report-lines.ts';
import { shareNamed } from '../target.ts';

const mostRows = 1000;
const widestCell = 32;

export async function preview(
  name: string,
  options: TargetOptions & { destination: string; rows: number },
): Promise<void> {
  if (!(Number.isInteger(options.rows) && options.rows >= 0 && options.rows <= mostRows))
    throw new LugeError(
      'usage',
      `--rows must be a whole number from 0 to ${mostRows}.`,
      'Leave it out to see five.',
    );
  const config = await loadConfig(options.config);
  const connections = new Connections(config.connections, config.directory);
  const previewing = withJob({ signal: interruption }, async (job) => {
    const { share } = await Roster.read(connections, shareNamed(name, config.shares));
    return previewDestination(
      connections,
      share,
      destinationOf(share, options.destination),
      options.rows,
      job,
    );
  });
  const tables = await unlessInterrupted(previewing).finally(() => connections.close());
  if (options.json) printJson({ share: name, destination: options.destination, tables });
  else print(...tables.flatMap(previewLines), 'Nothing was sent.');
  const failures = tables.flatMap(({ name, failure }) => (failure ? { subject: name, failure } : []));
  for (const { subject, failure } of groupFailures(failures)) printFailure(failure, subject);
  process.exitCode = exitCodeOf(failures);
}

function previewLines(table: TablePreview): string[] {
  if (table.failure) return [];
  const { name, rows, columns, heldBack, sample, deliveredAt } = table;
  const cell = (text: string | null): string =>
    text === null ? 'NULL' : text.length > widestCell ? `${text.slice(0, widestCell - 1)}…` : text;
  const grid = [
    columns.map((column) => column.name),
    columns.map(({ type, masked }) => cell(masked ? 'masked' : type)),
    ...sample.map((row) => row.map(cell)),
  ];
  const asOf = deliveredAt === undefined ? 'in the source now' : `as of ${deliveredAt}`;
  return [
    `${paint('bold', visible(name))}  ${formatCount(rows, 'row')}, ${asOf}`,
    ...tabulate(grid, (text, row) => (row === 1 ? paint('dim', text) : text)).map((line) => `  ${line}`),
    ...(heldBack.length > 0
      ? [`  ${warningLine(`New columns are held back: ${heldBack.join(', ')}.`)}`]
      : []),
    '',
  ];
}
