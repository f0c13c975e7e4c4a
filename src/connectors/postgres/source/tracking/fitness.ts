// Whether a table can be tracked, and above all whether being published would harm it.
import { LugeError } from '../../../../core/errors.ts';
import { identifier } from '../../../../engine/sql.ts';
import type { ReadPlan } from '../../../source.ts';
import type { Session } from '../../session.ts';
import { hasUniqueKey, relationOf } from '../relation.ts';
import type { Leaf, PublishedTable } from './publication.ts';

const useDiff = 'Use "method: diff".';

/** From version 18 on, the server also refuses writes where a generated column is part of the identity. */
export function wouldFailWrites({ identity, generated, isLogged }: Leaf, { facts }: Session): boolean {
  const refusesGenerated = parseInt(facts.server_version ?? '') >= 18;
  return (
    isLogged &&
    (identity.length === 0 || (refusesGenerated && identity.some((name) => generated.includes(name))))
  );
}

export function logsKey({ identity, generated }: Leaf, key: readonly string[]): boolean {
  return key.every((name) => identity.includes(name) && !generated.includes(name));
}

export function tableProblem(
  session: Session,
  plan: ReadPlan,
  { leaves, harmsNewPartitions }: PublishedTable,
): LugeError | undefined {
  const relation = relationOf(plan);
  const { sql, kind } = relation;
  const key = plan.key.map(({ name }) => name);
  const keyList = key.map(identifier).join(', ');
  const refusal = (message: string, hint = useDiff): LugeError =>
    new LugeError('config-invalid', message, hint);
  if (kind !== 'table') return refusal(`${sql} is a ${kind}, and Postgres logs only the changes of tables.`);
  if (relation.allowsRowSecurity)
    return refusal(`The log of ${sql} has the keys of rows that row-level security hides.`);
  const unlogged = leaves.find(({ isLogged }) => !isLogged);
  if (unlogged) return refusal(`${unlogged.sql} is unlogged or foreign, so its changes are not in the log.`);

  const harmed = leaves.find((leaf) => wouldFailWrites(leaf, session));
  if (harmed) {
    const cause =
      harmed.identity.length > 0 ? 'a generated column in its replica identity' : 'no replica identity';
    return refusal(
      `${harmed.sql} has ${cause}. Tracking it would make your application's updates and deletes fail.`,
      `Give it a primary key on (${keyList}) that is neither deferrable nor generated, and REPLICA IDENTITY DEFAULT. Or use "method: diff".`,
    );
  }
  if (harmsNewPartitions)
    return refusal(
      `${sql} has no primary key, or a deferrable one. Tracking it would make updates and deletes fail in each new partition.`,
    );
  if (!hasUniqueKey(relation, plan.key)) {
    return refusal(
      `No unique index on NOT NULL columns keeps (${keyList}) from repeating in ${sql}, and in any table that inherits from it.`,
      'Make the primary key the "key", or use "method: diff".',
    );
  }
  const keyless = leaves.find((leaf) => !logsKey(leaf, key));
  if (!keyless) return undefined;
  return refusal(
    `The log of ${keyless.sql} does not have the key (${keyList}) of a deleted row: it is generated, or not in the replica identity.`,
    `Make the primary key the "key", or run: ALTER TABLE ${keyless.sql} REPLICA IDENTITY USING INDEX <the key's index>; or use "method: diff".`,
  );
}
