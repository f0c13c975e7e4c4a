// The one rule for whose a row is.
import { sameType, type Column } from '../core/column.ts';
import { canonicalText } from '../engine/row-hash.ts';
import { identifier, literal, nameList } from '../engine/sql.ts';
import { uuidPattern } from '../settings/tenancy.ts';
import type { PlannedLink, TenancyPlan } from './tenancy-plan.ts';

/** A row's tenant, as `tenantsIn` spells it. NULL where it is nobody's. */
export const tenantField = { name: '_luge_tenant', type: { kind: 'text' } } as const;

/**
 * A query for `rows` followed by `tenantField`. `ofParent` gives the same for a parent, with at least the columns that
 * are referred to. A row is nobody's unless all its parents are there, and are one tenant's.
 */
export function ownedRows(
  rows: string,
  { tenantColumn, links }: TenancyPlan,
  ofParent: (table: string) => string,
): string {
  if (tenantColumn) return `SELECT *, ${tenantText(tenantColumn)} AS _luge_tenant FROM (${rows})`;
  const joins = links.map((link, index) => {
    const matches = link.pairs.map(({ own, referenced }) => {
      const sides = [`child.${identifier(own.name)}`, `p${index}.${identifier(referenced.name)}`] as const;
      // A cast of text to a number would match "07" with 7.
      return areComparable(own, referenced)
        ? sides.join(' = ')
        : `${canonicalText(sides[0], own.type)} = ${canonicalText(sides[1], referenced.type)}`;
    });
    return `LEFT JOIN (${owners(link, ofParent(link.parent))}) AS p${index} ON ${matches.join(' AND ')}`;
  });
  const agree = links.map((_, index) => `p${index}._luge_tenant = p0._luge_tenant`).join(' AND ');
  return `SELECT child.*, CASE WHEN ${agree} THEN p0._luge_tenant END AS _luge_tenant
    FROM (${rows}) AS child ${joins.join(' ')}`;
}

function tenantText({ name, type }: Column): string {
  const text = canonicalText(identifier(name), type);
  return type.kind === 'text'
    ? `CASE WHEN strlen(${text}) = 36 AND regexp_matches(${text}, ${literal(uuidPattern)}) THEN lower(${text}) ELSE ${text} END`
    : text;
}

/** One row for each value that children can refer to, unless rows of different owners have it. */
function owners({ pairs, isUnique }: PlannedLink, parent: string): string {
  const names = nameList(pairs.map(({ referenced }) => referenced));
  if (isUnique) return `SELECT ${names}, _luge_tenant FROM (${parent})`;
  return `SELECT ${names}, min(_luge_owner) AS _luge_tenant FROM (SELECT ${names}, _luge_tenant AS _luge_owner FROM (${parent}))
    GROUP BY ${names} HAVING min(_luge_owner) = max(_luge_owner) AND count(_luge_owner) = count(*)`;
}

function areComparable({ type: a }: Column, { type: b }: Column): boolean {
  return (sameType(a, b) && a.kind !== 'numeric') || (a.kind === 'integer' && b.kind === 'integer');
}
