import type { ForeignKey } from '../../foreign-key.ts';
import type { Session } from '../session.ts';
import { ask } from './transaction.ts';

const pathOf = (oid: string): string => `(
  SELECT json_build_array(nspname, relname) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = ${oid})`;

const namesOf = (oid: string, numbers: string): string => `(
  SELECT json_agg(attname ORDER BY place) FROM unnest(${numbers}) WITH ORDINALITY AS listed (number, place)
  JOIN pg_attribute ON attrelid = ${oid} AND attnum = number)`;

/** The copies that partitions have of a key are left out. */
export function readForeignKeys(session: Session): Promise<ForeignKey[]> {
  return ask<ForeignKey>(
    session,
    `SELECT ${pathOf('conrelid')} AS table, ${pathOf('confrelid')} AS parent,
       ${namesOf('conrelid', 'conkey')} AS columns, ${namesOf('confrelid', 'confkey')} AS referenced,
       (SELECT bool_and(attnotnull) FROM pg_attribute WHERE attrelid = conrelid AND attnum = ANY (conkey)) AS "isRequired"
     FROM pg_constraint WHERE contype = 'f' AND conparentid = 0 ORDER BY conrelid, conkey, conname`,
  );
}
