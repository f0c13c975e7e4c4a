import { z } from 'zod';
import { destinationSettings, type DestinationSettings } from './destination.ts';

export const tenantDefaults = destinationSettings
  .pick({ tables: true, format: true, keepVersions: true, compactAfter: true })
  .describe('For every destination that has a "tenant"');

type TenantDefaults = z.output<typeof tenantDefaults>;
type TableSettings = NonNullable<DestinationSettings['tables']>[string];

/**
 * A tenant's destination with what it inherits. It can narrow the defaults and never widen them, short of
 * `tenantDefaults: false`, so that a mask of its own does not take the common one away.
 */
export function withTenantDefaults(
  own: DestinationSettings,
  defaults: TenantDefaults | undefined,
  isStore: boolean,
): DestinationSettings {
  if (!defaults || own.tenant === undefined || own.tenantDefaults === false) return own;
  const format = own.format ?? (isStore ? defaults.format : undefined);
  const inherited = {
    ...own,
    format,
    ...(isStore && format?.type !== 'lake' && folderUpkeep(own, defaults)),
  };
  const common = defaults.tables;
  if (!common || !own.tables) return { ...inherited, tables: own.tables ?? common };
  const tables = Object.entries(own.tables)
    .filter(([name]) => Object.hasOwn(common, name))
    .map(([name, table]) => [name, narrowed(common[name]!, table)] as const);
  return { ...inherited, tables: Object.fromEntries(tables) };
}

function folderUpkeep(own: DestinationSettings, defaults: TenantDefaults): Partial<DestinationSettings> {
  return {
    keepVersions: own.keepVersions ?? (own.writeOnly ? undefined : defaults.keepVersions),
    compactAfter: own.compactAfter ?? defaults.compactAfter,
  };
}

function narrowed(common: TableSettings, own: TableSettings): TableSettings {
  const union = (a?: string[], b?: string[]): string[] | undefined =>
    a && b ? [...new Set([...a, ...b])] : (a ?? b);
  const has = (names: string[] | undefined, name: string): boolean | undefined =>
    names?.some((each) => each.toLowerCase() === name.toLowerCase());
  const exclude = union(common.exclude, own.exclude);
  const columns = (own.columns ?? common.columns)?.filter(
    (name) => (has(common.columns, name) ?? true) && !has(exclude, name),
  );
  return {
    ...common,
    ...own,
    where:
      common.where && own.where ? `(${common.where}\n) AND (${own.where}\n)` : (common.where ?? own.where),
    mask: union(common.mask, own.mask),
    ...(columns
      ? { columns, exclude: undefined, allow: undefined, newColumns: undefined }
      : { exclude, allow: union(common.allow, own.allow) }),
  };
}
