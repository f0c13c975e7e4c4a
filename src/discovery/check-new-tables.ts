import type { Connections } from '../connectors/connections.ts';
import type { Finding } from '../core/finding.ts';
import type { Job } from '../core/job.ts';
import { firstNames } from '../core/names.ts';
import { formatCount } from '../core/quantities.ts';
import { isIncluded, qualifiedName } from '../settings/include.ts';
import { isIncludedTable, withIncluded } from '../settings/included-tables.ts';
import type { Share } from '../settings/share.ts';
import { previewInclusion } from './include-tables.ts';
import { describeNewTables, listTables, newTables } from './new-tables.ts';
import { withRecordedTables } from './table-record.ts';

/** What `luge check` says of tables that a share does not list, and the share as its next sync would have it. */
export async function checkNewTables(
  connections: Connections,
  written: Share,
  job: Job,
): Promise<{ share: Share; findings: Finding[] }> {
  const all = await listTables(connections, written, job);
  const appeared = (await newTables(connections, written, all))?.map(qualifiedName) ?? [];
  const unmatched = appeared.filter((name) => !isIncluded(written.include, name));
  const hint = `"luge init --update" adds new tables to the file. To hear no more of one, write include: ['!${unmatched[0]}'].`;
  const findings: Finding[] =
    unmatched.length > 0 ? [{ level: 'warning', message: describeNewTables(unmatched, 100), hint }] : [];
  if (!written.include) return { share: written, findings };

  const before = await withRecordedTables(connections, written);
  const { tables, warnings } = await previewInclusion(connections, before, all, job);
  const next = Object.entries(tables).flatMap(([name, { source }]) =>
    isIncludedTable(before, name) ? [] : source,
  );
  if (next.length > 0) {
    const message = `The next sync includes ${formatCount(next.length, 'table')}: ${firstNames(next, 100)}.`;
    findings.push({ level: 'ok', message });
  }
  const idle = written.include.filter(
    (pattern) =>
      !pattern.startsWith('!') && !all.some((table) => isIncluded([pattern], qualifiedName(table))),
  );
  const messages = [...warnings, ...idle.map((pattern) => `No table matches "${pattern}" of "include".`)];
  findings.push(...messages.map((message): Finding => ({ level: 'warning', message })));
  return { share: withIncluded(written, tables), findings };
}
