/** Every way in which Luge fails. `passing` says whether trying again can help. */
export const errorCodes = {
  usage: { passing: false, exitCode: 2 },
  'config-invalid': { passing: false, exitCode: 2 },
  'table-not-found': { passing: false, exitCode: 2 },
  'column-not-found': { passing: false, exitCode: 2 },
  'login-failed': { passing: false, exitCode: 1 },
  'access-denied': { passing: false, exitCode: 1 },
  'not-found': { passing: false, exitCode: 1 },
  unavailable: { passing: true, exitCode: 1 },
  locked: { passing: true, exitCode: 1 },
  unsupported: { passing: false, exitCode: 1 },
  'limit-exceeded': { passing: false, exitCode: 1 },
  'query-failed': { passing: false, exitCode: 1 },
  'key-not-unique': { passing: false, exitCode: 1 },
  'schema-changed': { passing: false, exitCode: 1 },
  'history-lost': { passing: false, exitCode: 1 },
  'backfill-held': { passing: false, exitCode: 1 },
  'removal-held': { passing: false, exitCode: 1 },
  'not-deleted': { passing: false, exitCode: 1 },
  'not-ours': { passing: false, exitCode: 1 },
  'other-source': { passing: false, exitCode: 1 },
  'store-unsafe': { passing: false, exitCode: 1 },
  'delivery-damaged': { passing: false, exitCode: 1 },
  'load-failed': { passing: false, exitCode: 1 },
  paused: { passing: false, exitCode: 1 },
  conflict: { passing: false, exitCode: 1 },
  unexpected: { passing: true, exitCode: 1 },
} as const;

export type ErrorCode = keyof typeof errorCodes;

/** An error as plain data, for workflows, the API and `--json`. It holds no secret and no row's values. */
export interface Failure {
  readonly code: ErrorCode;
  readonly message: string;
  readonly hint: string;
}

/** The message names the cause, and the hint the next step. */
export class LugeError extends Error implements Failure {
  override readonly name = 'LugeError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly hint: string,
  ) {
    super(message);
  }
}

/** Goes by name, as `instanceof` does not hold across sandboxes. */
export function isLugeError(error: unknown, code?: ErrorCode): error is LugeError {
  const candidate = error as Partial<LugeError> | undefined;
  return candidate?.name === 'LugeError' && (code === undefined || candidate.code === code);
}

export function messageOf(error: unknown): string {
  const { message, code } = (error ?? {}) as { message?: string; code?: string };
  return message || code || String(error);
}

/** How Node's codes and the C library's words say that a disk, a quota or a file is full. Node 20 has no EDQUOT. */
export const diskFull =
  /^(ENOSPC|EDQUOT|EFBIG)\b|^Unknown system error -(122|69)\b|No space left on device|Dis[ck] quota exceeded|File too large/;

export const freeDisk = 'Free some space on that disk. For scratch files, TMPDIR can name a larger one.';

export function toFailure(error: unknown): Failure {
  if (isLugeError(error)) return { code: error.code, message: error.message, hint: error.hint };
  // Any write to scratch can meet this, in any thread.
  if (diskFull.test(messageOf(error)))
    return {
      code: 'unavailable',
      message: `Could not write a file: ${messageOf(error)}.`,
      hint: freeDisk,
    };
  return {
    code: 'unexpected',
    message: messageOf(error),
    hint: 'Try again. If it keeps happening, report it with this message.',
  };
}

export function fromFailure({ code, message, hint }: Failure): LugeError {
  return new LugeError(code, message, hint);
}
