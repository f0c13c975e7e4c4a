import { mapConcurrently } from '../../core/concurrency.ts';
import { LugeError } from '../../core/errors.ts';
import { formatCount, formatSize } from '../../core/quantities.ts';
import { checkLake } from '../../destinations/lake/read-lake.ts';
import { withJob } from '../../engine/scratch.ts';
import { checkFolder, type FolderCheck } from '../../log/check/check-folder.ts';
import { logFolder } from '../../log/layout.ts';
import { isLakeTable } from '../../log/ownership.ts';
import { matchTable, tablesIn } from '../../log/read/read-table.ts';
import { StorePath } from '../../log/store-path.ts';
import { tableFolder } from '../../log/table-folder.ts';
import { openStoreAt } from '../../stores/open-store-at.ts';
import { interruption } from '../interruption.ts';
import { paint, print, printJson, tabulate, visible } from '../output.ts';
import { describeProgress, withProgress } from '../progress.ts';

type TableCheck = FolderCheck & { readonly name: string };

const shownFaults = 20;

export async function verifyFolder(root: string, table: string | undefined, json = false): Promise<void> {
  const store = await openStoreAt(root);
  const tables = await checkTables(new StorePath(store, ''), table).finally(() => store.close());
  const passed = tables.every(({ faults }) => faults.length === 0);
  if (json) printJson({ passed, tables });
  else print(...tabulate(tables.map(summary)), ...tables.flatMap(details));
  process.exitCode = passed ? 0 : 1;
}

export async function checkTables(root: StorePath, table: string | undefined): Promise<TableCheck[]> {
  const all = await tablesIn(root);
  const areLakes = await mapConcurrently(all, 16, (name) => isLakeTable(root.at(name)));
  const lakes = all.filter((_, index) => areLakes[index]);
  const known = (await root.store.folders(logFolder)).length > 0 ? all : lakes;
  if (known.length === 0) throw noLog(root);
  const names = table === undefined ? known : [await matchTable(root, table)];
  const doing = new Map<string, string>();
  const checks = mapConcurrently(names, 4, (name) =>
    withJob(
      {
        signal: interruption,
        report: (progress) => doing.set(name, `${name}  ${describeProgress(progress)}`),
      },
      async (job) => ({
        name,
        ...(await (lakes.includes(name)
          ? checkLake(root.at(name), job)
          : checkFolder(tableFolder(root, name), job))),
      }),
    ).finally(() => doing.delete(name)),
  );
  const checked = await withProgress(checks, () => Promise.resolve([...doing.values()]));
  // Directories can outlast their files, and an empty one is no table.
  const tables = checked.filter(({ entries, faults }) => entries + faults.length > 0);
  if (tables.length === 0) throw noLog(table === undefined ? root : root.at(table));
  return tables;
}

function noLog({ url }: StorePath): LugeError {
  return new LugeError(
    'not-found',
    `${url} has no log in "${logFolder}", so there is nothing to check its files against.`,
    "ROOT is the folder that holds the tables' folders, such as out/acme.",
  );
}

function summary({ name, faults, files, bytes }: TableCheck): string[] {
  const verdict = faults.length > 0 ? formatCount(faults.length, 'fault') : 'intact';
  return [name, verdict, `${formatCount(files, 'file')}, ${formatSize(bytes)}`];
}

function details({ name, faults, notes }: TableCheck): string[] {
  const more = faults.length - shownFaults;
  return [
    ...faults.slice(0, shownFaults).map(({ message }) => `${paint('red', 'fault')} ${visible(message)}`),
    ...[...(more > 0 ? [`${more} more faults; --json lists them all.`] : []), ...notes].map(
      (note) => `${paint('dim', 'note')}  ${visible(`${name}: ${note}`)}`,
    ),
  ];
}
