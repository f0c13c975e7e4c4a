// What a server, a user and a table need for change tracking. Nothing is made here.
import { LugeError } from '../../../../core/errors.ts';
import { errorFinding, type Finding } from '../../../../core/finding.ts';
import { maxRetainedWal } from '../../../../settings/shared-table.ts';
import type { ReadPlan } from '../../../source.ts';
import type { Session } from '../../session.ts';
import { relationOf } from '../relation.ts';
import { ask } from '../transaction.ts';
import { tableProblem } from './fitness.ts';
import {
  publicationRights,
  publishedTables,
  publishingProblem,
  type PublicationRights,
  type PublishedTable,
} from './publication.ts';
import { publicationName, slotName } from './slot.ts';

interface Server {
  readonly user: string;
  readonly isReplica: boolean;
  readonly isLogical: boolean;
  readonly mayReplicate: boolean;
  readonly hasRoom: boolean;
  readonly hasCap: boolean;
}

export interface Readiness {
  readonly server: Server;
  readonly table: PublishedTable;
  readonly rights: PublicationRights;
  readonly problems: readonly LugeError[];
}

export async function readiness(session: Session, plan: ReadPlan): Promise<Readiness> {
  const { share } = plan.settings;
  const { oid, sql } = relationOf(plan);
  const server = await describeServer(session, share);
  const rights = await publicationRights(session, share);
  const [table] = await publishedTables(session, share, oid);
  if (!table) throw new LugeError('unavailable', `${sql} was dropped just as its sync began.`, 'Try again.');
  // Nobody is told how to publish a table that this would harm.
  const own = tableProblem(session, plan, table) ?? publishingProblem(share, table, rights);
  return { server, table, rights, problems: [...serverProblems(session, server), ...(own ? [own] : [])] };
}

export async function checkTracking(session: Session, plan: ReadPlan): Promise<Finding[]> {
  const { server, table, problems } = await readiness(session, plan);
  if (problems.length > 0) return problems.map(errorFinding);
  const name = publicationName(plan.settings.share);
  const message = table.stamp
    ? `It is in the publication ${name}.`
    : `Its first sync will add it to the publication ${name}.`;
  const capMegabytes = Math.ceil((2 * maxRetainedWal(plan.settings)) / 2 ** 20);
  const uncapped: Finding = {
    level: 'warning',
    message:
      'The server has no cap on the WAL that a slot holds. While no worker runs, that could fill its disk.',
    hint: `Set one above "maxRetainedWal": ALTER SYSTEM SET max_slot_wal_keep_size = '${capMegabytes}MB'; SELECT pg_reload_conf();`,
  };
  return [{ level: 'ok', message }, ...(server.hasCap ? [] : [uncapped])];
}

/** Amazon's servers give the right to replicate through a role of their own. */
async function describeServer(session: Session, share: string): Promise<Server> {
  const [server] = await ask<Server>(
    session,
    `SELECT quote_ident(current_user) AS user, pg_is_in_recovery() AS "isReplica",
       current_setting('wal_level') = 'logical' AS "isLogical", current_setting('max_slot_wal_keep_size') <> '-1' AS "hasCap",
       EXISTS (SELECT FROM pg_roles WHERE rolname = current_user AND (rolreplication OR rolsuper)
         OR rolname = 'rds_replication' AND pg_has_role(oid, 'MEMBER')) AS "mayReplicate",
       (SELECT count(*) FROM pg_replication_slots WHERE slot_name <> ${slotName(share)})
         < current_setting('max_replication_slots')::int AS "hasRoom"`,
  );
  return server!;
}

function serverProblems(
  { facts }: Session,
  { user, isReplica, isLogical, mayReplicate, hasRoom }: Server,
): LugeError[] {
  if (isReplica) {
    const hint = 'Connect to the primary, or use "method: diff".';
    return [
      new LugeError('config-invalid', 'The server is a replica, whose changes Luge does not track.', hint),
    ];
  }
  // It would refuse to decode the whole log for one byte that is not UTF-8.
  if (facts.server_encoding === 'SQL_ASCII')
    return [
      new LugeError(
        'unsupported',
        'Luge does not track changes in an SQL_ASCII database.',
        'Use "method: diff".',
      ),
    ];
  return [
    !isLogical &&
      new LugeError(
        'config-invalid',
        'Change tracking needs a server whose wal_level is logical.',
        'Run: ALTER SYSTEM SET wal_level = logical; and restart the server. Or use "method: diff".',
      ),
    !mayReplicate &&
      new LugeError(
        'access-denied',
        "The connection's user may not use replication slots.",
        `Run: ALTER ROLE ${user} REPLICATION;`,
      ),
    !hasRoom &&
      new LugeError(
        'limit-exceeded',
        'The server has no replication slot to spare.',
        'Drop one that is not used, or raise max_replication_slots and restart the server.',
      ),
  ].filter((problem) => problem !== false);
}
