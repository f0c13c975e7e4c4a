import type { Session } from '../../client/session.ts';
import { mapConcurrently } from '../../core/concurrency.ts';
import { formatCount } from '../../core/quantities.ts';
import {
  describeVerdict,
  differenceKinds,
  hasPassed,
  outcomeOf,
  type CopyVerdict,
  type DifferingKeys,
} from '../../core/verification.ts';
import { describeHealth } from '../../scheduler/health.ts';
import { describeScope } from '../../scheduler/scope.ts';
import type { TableReport } from '../../scheduler/status.ts';
import { sharedTable } from '../../settings/shared-table.ts';
import { SealedKeyReader } from '../../verify/sealed-keys.ts';
import { paint, print, printJson, tabulate, visible } from '../output.ts';
import { failuresIn } from '../report-lines.ts';
import { requestOfShares, showFailures, type RequestOptions, type Result } from '../request-shares.ts';

export type ShareOptions = RequestOptions & { readonly repair?: boolean };

type Detail = CopyVerdict & { readonly keys?: DifferingKeys };

const shownKeys = 10;

export async function verifyShare(target: string, options: ShareOptions): Promise<void> {
  const reader = new SealedKeyReader();
  const order = { action: 'verify', repair: options.repair, reader: reader.publicKey } as const;
  await requestOfShares(order, target, options, async (results, session) => {
    const shares = await mapConcurrently(results, 1, (result) => withKeys(session, reader, result));
    const tables = shares.flatMap((share) => share.tables.map((table) => ({ share: share.name, table })));
    const passed =
      shares.every((share) => !share.failure && failuresIn(share.name, share).length === 0) &&
      tables.every(({ table }) => table.verification && hasPassed(table.verification));
    if (options.json) printJson({ passed, shares });
    else {
      print(...tabulate(tables.map(({ share, table }) => [`${share}/${table.name}`, ...summary(table)])));
      print(...tables.flatMap(({ share, table }) => detailLines(share, table)));
    }
    process.exitCode = showFailures(shares) || (passed ? 0 : 1);
  });
}

/** Where the store cannot be reached from here, the counts must do. */
async function withKeys(
  { client, connections }: Session,
  reader: SealedKeyReader,
  result: Result,
): Promise<Result> {
  const { share } = await client.share(result.name).heldSettings();
  const tables = await mapConcurrently(result.tables, 8, async (table) => {
    if (!table.verification) return table;
    const details = await mapConcurrently(table.verification.details, 4, async (verdict): Promise<Detail> => {
      if (verdict.kind !== 'differs') return verdict;
      const copy = { table: sharedTable(share, table.name), destination: verdict.destination };
      return { ...verdict, keys: await reader.collect(connections, copy).catch(() => undefined) };
    });
    return { ...table, verification: { ...table.verification, details } };
  });
  return { ...result, tables };
}

function summary({ verification, health }: TableReport): string[] {
  if (!verification) return ['not verified', health.upToDate ? '' : describeHealth(health)];
  const { rows, copies } = verification;
  const all = Object.values(copies).reduce((sum, count) => sum + count, 0);
  const source = rows === undefined ? 'source not read' : `${formatCount(rows, 'row')} in the source`;
  const right = `${copies.same ?? 0} of ${all} ${all === 1 ? 'copy' : 'copies'} found right`;
  const left = (copies.skipped ?? 0) + (copies.uncompared ?? 0);
  const skipped = left > 0 ? `, ${left} not compared` : '';
  return [outcomeOf(verification), `${source}; ${right}${skipped}`];
}

function detailLines(share: string, { name: table, verification }: TableReport): string[] {
  const { details = [], copies = {} } = verification ?? {};
  const listed = details.flatMap((detail: Detail) => [
    `${paint('bold', visible(describeScope(share, { table, destination: detail.destination })))}: ${visible(describeVerdict(detail))}`,
    ...keyLines(detail),
  ]);
  const unlisted =
    Object.values({ ...copies, same: 0 }).reduce((sum, count) => sum + count, 0) - details.length;
  return unlisted > 0 ? [...listed, `  and ${unlisted} more; --destination shows one of them`] : listed;
}

function keyLines(detail: Detail): string[] {
  if (detail.kind !== 'differs') return [];
  const { keys } = detail;
  if (!keys) return ['  The keys could not be fetched from the store.'];
  return differenceKinds
    .filter((kind) => keys[kind].length > 0)
    .map((kind) => {
      const shown = keys[kind].slice(0, shownKeys);
      return `  ${kind}: ${visible(shown.join(', '))}${keys[kind].length > shown.length ? ', …' : ''}`;
    });
}
