import { isLugeError, LugeError, messageOf, type ErrorCode } from '../../core/errors.ts';
import { withoutValues } from '../../core/without-values.ts';

type Cause = readonly [pattern: RegExp, code: ErrorCode, hint?: string];

/** What the driver passes on of an error that the server sent. */
interface ServerError {
  readonly severity?: string;
  readonly code: string;
  readonly message: string;
  readonly detail?: string;
  readonly hint?: string;
  /** The server's function that raised it. Unlike the message, it is the same in every language. */
  readonly routine?: string;
}

const checkLogin = "Check the user and password in the connection's url.";
const seeLog = "The server's log has the whole message and the statement.";

/** By SQLSTATE, a space and the routine. The first match counts. Without a hint, the server's own is given. */
const serverCauses: readonly Cause[] = [
  // A function may raise any state. Only by those of class 40 does it ask for another try.
  [/^(?!40)\w+ exec_stmt_(raise|assert)$/, 'query-failed', seeLog],
  [
    / check_enable_rls$/,
    'access-denied',
    'Row-level security would hide rows from Luge. To deliver all rows, give BYPASSRLS to the user, or for a view to its owner. To deliver only those that the policies let through, set "rowSecurity: true" on the table.',
  ],
  [/^28P01/, 'login-failed', checkLogin],
  [/^28000 InitializeSessionUserId/, 'login-failed', 'Check the user in the url, and that it has LOGIN.'],
  [/^28/, 'login-failed', 'Check the user in the url, its "sslmode", and the server\'s pg_hba.conf.'],
  [/^3D000/, 'not-found', "Check the database's name at the end of the connection's url."],
  [
    /^42501 ExecWithCheckOptions/,
    'access-denied',
    'Give the user BYPASSRLS, or a policy that lets it write.',
  ],
  [
    /^42501 aclcheck_error/,
    'access-denied',
    "Grant that to the connection's user, or for a view to its owner.",
  ],
  [/^42501 CheckMyDatabase/, 'access-denied', "Grant CONNECT on it to the connection's user."],
  [/^42501/, 'access-denied', "Grant that to the connection's user."],
  [/^25006/, 'access-denied', 'That needs a server and a user that may write. A source is only ever read.'],
  [/^(42P01|3F000)/, 'table-not-found', 'Check that the table and its schema still exist.'],
  [/^42703/, 'column-not-found', "Check the table's columns."],
  [/^53300/, 'unavailable', 'Lower the connection\'s "maxConnections", or raise the server\'s limit.'],
  [/^53100/, 'unavailable', "Free some of the database server's disk."],
  [/^53200/, 'unavailable', 'The database server is short of memory, or of "max_locks_per_transaction".'],
  [/^53400/, 'limit-exceeded', "Raise that limit for the connection's user."],
  [/^53/, 'unavailable', 'The database server is short of resources. Its log says of which.'],
  [/^55P03/, 'locked', 'Another session holds a lock on the table. Try again once it has ended.'],
  [/^55006/, 'unavailable', 'Another session is using it. Try again once that has ended.'],
  [/^40P01/, 'unavailable', 'Another session took the same locks in another order. Try again.'],
  [
    /^40001 (ProcessInterrupts|ProcessRecoveryConflict)/,
    'unavailable',
    'Turn hot_standby_feedback on at the replica.',
  ],
  [/^40/, 'unavailable', 'Another transaction got in the way. Try again.'],
  [/^57014/, 'unavailable', 'Someone cancelled it, or a time limit did. Lift that limit for the user.'],
  [/^(25P0[34]|57P05)/, 'unavailable', "Lift that time limit for the connection's user."],
  [/^72000/, 'unavailable', "Raise the server's old_snapshot_threshold."],
  [/^08P01/, 'unavailable', 'If a pooler stands before the server, check what it allows.'],
  [/^08\w+ (connect_pg_server|pgfdw_)/, 'unavailable', 'Check the server behind the foreign table.'],
  [/^(08|57)/, 'unavailable', 'Check that the server is up, and try again.'],
  [/^58/, 'unavailable', 'The database server could not use one of its files. Look at its disk and its log.'],
  [/^54/, 'limit-exceeded', 'Leave out or shorten what the message names.'],
  [
    /^(22021|22P05)/,
    'query-failed',
    "Some text does not suit the database's encoding. Correct it, or use a UTF8 database.",
  ],
  [/^0A/, 'unsupported'],
];

/** By message, for what goes wrong before the server has had its say. */
const driverCauses: readonly Cause[] = [
  [/^SASL|password/, 'login-failed', checkLogin],
  [/is not for the host/, 'login-failed', 'Use a host that the certificate names, or "sslmode=verify-ca".'],
  [/alert.*(certificate|unknown ca)/, 'login-failed', 'The server refused the certificate in "sslcert".'],
  [
    /has expired|not yet valid|revoked/,
    'login-failed',
    "Renew the server's certificate, or check this machine's clock.",
  ],
  [
    /certificate|CRL/,
    'login-failed',
    'Name the certificate of the server\'s authority in the url: "sslrootcert=FILE".',
  ],
  [/does not support SSL/, 'login-failed', 'Turn TLS on at the server, or put "sslmode=disable" in the url.'],
  [
    /protocol version|no protocols/,
    'login-failed',
    'Compare "ssl_min_protocol_version" and "ssl_max_protocol_version" with the server\'s.',
  ],
  [/^/, 'unavailable', "Check that the server is up, and the host and port in the connection's url."],
];

/** The classes of SQLSTATE whose messages name objects only. */
const namesOnly = /^(08|0A|2[134568B]|3[4DF]|4[024]|5[3578]|72)/;
/** Those whose messages are the server's own, but may quote the value that they tripped on. */
const mayQuote = /^(22|54|XX00[12])/;
/** These types report a bad value as a syntax error. */
const parsedTypes = /\b(tsquery|tsvector|jsonpath)\b/;

/** Where a value stands without quotes. In a message about a limit, the other numbers are sizes. */
const unquoted = { data: /:.*|\S*\d[^\s:]*/, limit: /: -?\d+$/ };

const sqlStates = new WeakMap<object, string>();

/** Sorts an error of the driver into passing or final. `connection` is the name in the config file. */
export function postgresError(error: unknown, connection: string): LugeError {
  if (isLugeError(error)) return error;
  const sent =
    (error as Partial<ServerError> | undefined)?.severity === undefined ? undefined : (error as ServerError);
  const subject = sent ? `${sent.code} ${sent.routine}` : messageOf(error);
  const [, code = 'query-failed', hint] =
    (sent ? serverCauses : driverCauses).find(([pattern]) => pattern.test(subject)) ?? [];
  const ownHint = sent && namesOnly.test(sent.code) ? sent.hint : undefined;
  const message = sent ? safeMessage(sent) : subject.trim();
  const sorted = new LugeError(code, `Connection "${connection}": ${message}.`, hint ?? ownHint ?? seeLog);
  if (sent) sqlStates.set(sorted, sent.code);
  return sorted;
}

/** For `catch`: passes over an error that the server sent with one of these SQLSTATEs, and throws any other. */
export function unlessState(...states: string[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasState(error, ...states)) throw error;
  };
}

export function hasState(error: unknown, ...states: string[]): boolean {
  return states.includes(sqlStates.get(error as object) ?? '');
}

/** As `postgresError`, for what kept a connection from being made. Luge's own errors there do not name it yet. */
export function connectionError(error: unknown, connection: string): LugeError {
  if (!isLugeError(error)) return postgresError(error, connection);
  return new LugeError(error.code, `Connection "${connection}": ${error.message}`, error.hint);
}

function safeMessage({ code, message, detail = '', routine = '' }: ServerError): string {
  // A function may raise any words, under any code.
  const isOwn = !routine.startsWith('exec_stmt_');
  if (isOwn && code === '42601' && parsedTypes.test(message))
    return `${withoutValues(message, unquoted.data)} (SQLSTATE ${code})`;
  if (isOwn && namesOnly.test(code)) return message;
  if (!isOwn || !mayQuote.test(code)) return `a function or the server raised an error (SQLSTATE ${code})`;
  const limit = /^A field with precision \d+, scale -?\d+/.exec(detail)?.[0].replace('A', ' in a') ?? '';
  return `${withoutValues(message, code.startsWith('22') ? unquoted.data : unquoted.limit)}${limit} (SQLSTATE ${code})`;
}
