import { NoSuchVersion } from '../../sharing/served-table.ts';

const statuses = {
  INVALID_PARAMETER_VALUE: 400,
  MALFORMED_REQUEST: 400,
  UNSUPPORTED_OPERATION: 400,
  UNAUTHENTICATED: 401,
  PERMISSION_DENIED: 403,
  RESOURCE_DOES_NOT_EXIST: 404,
  REQUEST_LIMIT_EXCEEDED: 429,
  INTERNAL_ERROR: 500,
};

/** An error as the protocol has it. Its message is for the recipient. */
export class Refusal extends Error {
  constructor(
    readonly errorCode: keyof typeof statuses,
    message: string,
    readonly status: number = statuses[errorCode],
  ) {
    super(message);
  }
}

/** One answer for what is someone else's and what is not there. */
export function notFound(): Refusal {
  return new Refusal('RESOURCE_DOES_NOT_EXIST', 'There is no such share, schema, table or file.');
}

/** Any other error may name a bucket, a path or another destination, so the recipient gets only the request's id. */
export function refusalOf(error: unknown, requestId: string): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof NoSuchVersion) return new Refusal('INVALID_PARAMETER_VALUE', error.message);
  const { code, statusCode = 500 } = error as { code?: unknown; statusCode?: number };
  if (String(code).startsWith('FST_') && statusCode < 500)
    return new Refusal(
      'MALFORMED_REQUEST',
      'The request is too large, or its URL or JSON is malformed.',
      statusCode,
    );
  return new Refusal(
    'INTERNAL_ERROR',
    `The server failed. If that lasts, tell the provider of request ${requestId}.`,
  );
}
