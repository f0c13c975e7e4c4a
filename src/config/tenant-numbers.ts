// YAML reads 017, 1.0 and 0x11 as numbers, whose text would then name another tenant than the one that was written.
import { isAlias, isMap, isScalar, isSeq, type Document, type Scalar } from 'yaml';
import type { YamlProblem } from './yaml-problems.ts';

/** Aliases must be known to be within their limits. */
export function respelledTenant(document: Document): YamlProblem | undefined {
  const resolve = (node: unknown): unknown => (isAlias(node) ? node.resolve(document) : node);
  const itemsOf = (node: unknown): unknown[] => {
    const resolved = resolve(node);
    return isSeq(resolved) ? resolved.items.map(resolve) : [resolved];
  };
  /** A map's values under one key or under all, with those that it merges in by `<<`. */
  const valuesOf = (node: unknown, wanted?: string): unknown[] => {
    const map = resolve(node);
    return (isMap(map) ? map.items : []).flatMap(({ key, value }) => {
      const name = isScalar(key) ? key.value : undefined;
      if (typeof name === 'symbol') return itemsOf(value).flatMap((merged) => valuesOf(merged, wanted));
      return wanted === undefined || name === wanted ? [value] : [];
    });
  };

  const path = ['shares', undefined, 'destinations', undefined, 'tenant'];
  const tenant = path
    .reduce<unknown[]>((nodes, key) => nodes.flatMap((node) => valuesOf(node, key)), [document.contents])
    .flatMap(itemsOf)
    .filter(isScalar)
    .find(isRespelled);
  return (
    tenant && {
      offset: tenant.range?.[0] ?? 0,
      message: `The tenant ${tenant.source} is read as the number ${String(tenant.value)}, which may be another tenant`,
      hint: `To keep it as it is written, put it in quotes: "${tenant.source}".`,
    }
  );
}

function isRespelled({ value, source }: Scalar): boolean {
  return typeof value === 'number' && (String(value) !== source || Math.abs(value) > Number.MAX_SAFE_INTEGER);
}
