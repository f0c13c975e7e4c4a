// What will follow from an edit of a share's tables.
import { tablesToBackfill } from '../../settings/changes.ts';
import { receives, type DestinationSettings } from '../../settings/destination.ts';
import { filterSettings } from '../../settings/filter.ts';
import type { Share } from '../../settings/share.ts';
import { tableStates, withAllSwitchedOn } from '../../settings/table-edits.ts';
import type { TableSettings } from '../../settings/table.ts';
import { tenantsIn } from '../../settings/tenancy.ts';
import { mostListed, type TableChange } from './rule.ts';
import { settingRules } from './setting-rules.ts';
import { sharingRules } from './sharing-rules.ts';
import type { ReviewChecks } from '../review-checks.ts';
import type { Effect } from '../schemas/edit.ts';

const gravity = { danger: 0, warning: 1, info: 2 };

type Test = (connection: string) => boolean;

/** What was learnt from the source and the destinations. */
interface Findings extends ReviewChecks {
  /** By table, the columns that are read and look like secrets. */
  readonly secrets: ReadonlyMap<string, readonly string[]>;
}

/** The gravest first, each with the tables that it applies to. */
export function effectsOf(
  from: Share,
  to: Share,
  changed: readonly string[],
  isTarget: Test,
  findings: Findings = { checks: [], unfit: [], secrets: new Map() },
): Effect[] {
  const changes = tableChanges(from, to, changed, isTarget, findings);
  const effects = new Map<string, Effect & { tables: string[] }>();
  for (const rule of [...settingRules, ...sharingRules]) {
    for (const change of changes) {
      const consequence = rule(change);
      if (!consequence) continue;
      const { destinations = [], ...said } = consequence;
      const key = JSON.stringify(consequence);
      const effect = effects.get(key) ?? {
        ...said,
        tables: [],
        ...(destinations.length > mostListed && { destinations }),
      };
      effects.set(key, effect);
      effect.tables.push(change.name);
    }
  }
  return [...effects.values()].sort((a, b) => gravity[a.level] - gravity[b.level]);
}

function tableChanges(
  from: Share,
  to: Share,
  changed: readonly string[],
  isTarget: Test,
  { checks, unfit, secrets }: Findings,
): TableChange[] {
  const backfills = new Set(tablesToBackfill(withAllSwitchedOn(from), to));
  const [earlier, later] = [tableStates(from), tableStates(to)];
  const lists = Object.entries(from.destinations).filter(([, { tables }]) => tables);
  const failed = new Set([
    ...checks.flatMap(({ level, subject }) => (level === 'error' ? subject : [])),
    ...unfit.map((name) => `destination ${name}`),
  ]);
  return changed.map((name) => {
    const [before, state] = [earlier.get(name), later.get(name)];
    const after = state?.shared ? state : undefined;
    const receiving = Object.entries(to.destinations).filter(([, settings]) => receives(settings, name, to));
    const described = (areFailing: boolean): string[] =>
      receiving.flatMap(([destination, settings]) =>
        failed.has(`destination ${destination}`) === areFailing ? destination + filterOf(settings, name) : [],
      );
    return {
      name,
      before,
      wasShared: before?.shared === true,
      after,
      isOff: state?.shared === false,
      isReceived: to.store === undefined,
      secrets: secrets.get(name) ?? [],
      backfills: backfills.has(name),
      tie: { before: before && tieOf(from, before), after: after && tieOf(to, after) },
      // One that was added at run time keeps its own list.
      listedBy: lists.flatMap(([destination, settings]) =>
        receives(settings, name) && !receives(to.destinations[destination] ?? settings, name)
          ? destination
          : [],
      ),
      recipients: described(false),
      failing: described(true),
      adopters: [
        ...(to.adopt ? ["the share's folder"] : []),
        ...receiving.flatMap(([destination, { adopt = false }]) => (adopt === false ? [] : destination)),
      ],
      targets: receiving.flatMap(([destination, { connection }]) =>
        isTarget(connection) ? destination : [],
      ),
    };
  });
}

function filterOf(destination: DestinationSettings, table: string): string {
  const { where, columns = [], exclude, mask } = filterSettings(destination, table);
  const tenants = destination.tenant === undefined ? [] : tenantsIn(destination.tenant);
  const parts = Object.entries({ tenant: tenants, only: columns, without: exclude, masking: mask })
    .filter(([, names]) => names.length > 0)
    .map(([word, names]) => `${word} ${names.join(', ')}`);
  const all = [...where.map((condition) => `where ${condition}`), ...parts];
  return all.length > 0 ? ` (${all.join('; ')})` : '';
}

function tieOf(
  share: Share,
  { tenantColumn = share.tenantColumn, tenantVia, everyTenant }: TableSettings,
): string | undefined {
  if (everyTenant) return 'every tenant';
  const links = Object.entries(tenantVia ?? {}).map(([column, parent]) => `${column} = ${parent}`);
  if (links.length > 0) return `the tenant of its parent, by ${links.join(' and ')}`;
  return tenantColumn && `the tenant in its "${tenantColumn}"`;
}
