// Renames can put the values of a column that is left out under a name that is read.
import type { ReadPlan } from '../connectors/source.ts';
import { haveSameIds } from '../core/column-changes.ts';
import { LugeError } from '../core/errors.ts';
import type { LeftOutColumn, Manifest } from '../log/manifest.ts';
import { includesName } from '../settings/filter.ts';
import { digest } from '../system/digest.ts';

function nameDigest(name: string): string {
  return digest(name.toLowerCase()).slice(0, 12);
}

/** What the log keeps of the columns that are left out, to know them again. Under `columns`, places say nothing. */
export function leftOutRecord({ table, settings }: ReadPlan): LeftOutColumn[] | undefined {
  if (settings.columns && !table.columnIds) return undefined;
  return table.leftOut?.map(({ name, number, place }) => ({ digest: nameDigest(name), number, place }));
}

/** Stops a table, backfills included, that would read a column which its settings left out under another name. */
export function refuseRenamedIn(plan: ReadPlan, last: Manifest | undefined): void {
  const name = last && renamedIn(plan, last);
  if (name === undefined) return;
  const { from, columns } = plan.settings;
  const [own, other] = columns ? ['columns', 'exclude'] : ['exclude', 'columns'];
  throw new LugeError(
    'schema-changed',
    `The column "${name}" of "${from}" seems to be one that was left out, under a new name.`,
    `Leave it out too, by "${own}". If it is meant to be delivered, choose the table's columns by "${other}" instead.`,
  );
}

function renamedIn({ table, settings }: ReadPlan, { shape, position }: Manifest): string | undefined {
  const names = table.columns.map(({ name }) => name);
  const delivered = shape.columns.map(({ name }) => name);
  const listed = new Set((settings.columns ?? settings.exclude ?? []).map(nameDigest));
  const stillLeftOut = (position.leftOut ?? []).filter(
    (column) => listed.has(column.digest) !== Boolean(settings.columns),
  );

  if (haveSameIds(shape, table)) {
    const numbers = new Set(stillLeftOut.map(({ number }) => number));
    // A name that is new to `columns` was asked for.
    return names.find(
      (name, index) =>
        numbers.has(table.columnIds?.numbers[index]) &&
        (settings.columns ? includesName(delivered, name) : !listed.has(nameDigest(name))),
    );
  }
  if (settings.columns) return undefined;

  // With no numbers to go by: a renamed column keeps its place, and one that is added under its name comes later.
  const leftOut = table.leftOut ?? [];
  const inOrder: (string | undefined)[] = [...names];
  for (const { place } of leftOut) if (place !== undefined) inOrder.splice(place, 0, undefined);
  return stillLeftOut
    .flatMap(({ digest: was, place = Infinity }) =>
      leftOut.some((now) => nameDigest(now.name) === was && (now.place ?? 0) > place) ? [inOrder[place]] : [],
    )
    .find((name) => name !== undefined && !includesName(delivered, name));
}
