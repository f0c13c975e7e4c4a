// Settings about tenants that would leave it open whose a row is, or who may get it.
import type { Failure } from '../core/errors.ts';
import { nearest } from '../core/names.ts';
import type { DestinationSettings } from './destination.ts';
import type { SettingProblem } from './problem.ts';
import type { ShareSettings } from './share-fields.ts';
import { ancestorsOf, parentLinks, parseReference } from './tenancy.ts';

const needsTenantColumn = 'needs "tenantColumn" on the share, or every row would go to everyone';

export function shareTenantProblems({
  tenantColumn,
  tenantDefaults,
  store,
}: ShareSettings): SettingProblem[] {
  if (tenantColumn === undefined)
    return tenantDefaults ? [{ path: ['tenantDefaults'], message: needsTenantColumn }] : [];
  return store === undefined
    ? [{ path: ['tenantColumn'], message: 'needs a share with a "store" of its own, to split the rows in' }]
    : [];
}

export function tableTenantProblems(share: ShareSettings, name: string): SettingProblem[] {
  const table = share.tables[name];
  const [first, second] = (['tenantColumn', 'tenantVia', 'everyTenant'] as const).filter(
    (key) => table?.[key],
  );
  if (first === undefined) return [];
  if (share.tenantColumn === undefined) return [{ path: [first], message: needsTenantColumn }];
  if (second) return [{ path: [second], message: `cannot go with "${first}": choose one` }];
  return table?.tenantVia ? viaProblems(share, name, table.tenantVia) : [];
}

function viaProblems(share: ShareSettings, name: string, via: Record<string, string>): SettingProblem[] {
  const unusable = Object.entries(via).flatMap(([column, text]) => {
    const message = referenceProblem(share, text);
    return message ? [{ path: ['tenantVia', column], message }] : [];
  });
  const links = parentLinks(share, name);
  const twice = links.find(({ referenced }) => new Set(referenced).size < referenced.length);
  const message = [
    links.length === 0 && 'must name a parent, as in { order_id: orders.id }',
    twice && `refers twice to one column of "${twice.parent}"; keep the one that says whose the row is`,
    ancestorsOf(share, name).includes(name) &&
      `leads back to "${name}"; it must end at a table that has the tenant's column`,
  ].find((text) => typeof text === 'string');
  return unusable.length > 0 || !message ? unusable : [{ path: ['tenantVia'], message }];
}

function referenceProblem(share: ShareSettings, text: string): string | undefined {
  const { parent } = parseReference(share, text) ?? {};
  if (parent !== undefined)
    return share.tables[parent]?.everyTenant
      ? `refers to "${parent}", whose rows are no one tenant's`
      : undefined;
  const off = parseReference({ tables: share.switchedOff ?? {} }, text);
  if (off) return `refers to "${off.parent}", which is switched off`;
  const close = nearest(text.split('.')[0] ?? '', Object.keys(share.tables));
  return `must be a table of this share and its column, as in ${close ?? 'orders'}.id`;
}

/** Why a destination that was checked against earlier settings of its share may get nothing under these. */
export function tenancyRefusal(destination: DestinationSettings, share: ShareSettings): Failure | undefined {
  const [problem] = destinationTenantProblems(destination, share);
  if (!problem) return undefined;
  const subject = problem.path.length > 0 ? `its "${problem.path.join('.')}"` : 'it';
  return {
    code: 'config-invalid',
    message: `The destination gets nothing, as ${subject} ${problem.message}.`,
    hint: 'Change it or remove it, with "luge destination" or in the file, or put back the share\'s "tenantColumn" as it was.',
  };
}

export function destinationTenantProblems(
  { tenant, allTenants, tenantDefaults, webhooks }: DestinationSettings,
  share: ShareSettings,
): SettingProblem[] {
  if (webhooks && share.store === undefined)
    return [{ path: ['webhooks'], message: 'needs a share with a "store" of its own' }];
  if (tenantDefaults !== undefined && tenant === undefined)
    return [{ path: ['tenantDefaults'], message: 'applies only to a destination with "tenant"' }];
  if (share.tenantColumn === undefined)
    return tenant === undefined ? [] : [{ path: ['tenant'], message: needsTenantColumn }];
  if (tenant !== undefined && allTenants)
    return [{ path: ['allTenants'], message: 'cannot go with "tenant": choose one' }];
  return tenant === undefined && !allTenants
    ? [{ path: [], message: 'must say whose rows it gets: add "tenant: <value>", or "allTenants: true"' }]
    : [];
}
