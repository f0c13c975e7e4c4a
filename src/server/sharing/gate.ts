// Who a request is from, and whether they have made too many.
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { LRUCache } from 'lru-cache';
import { finished } from 'node:stream';
import type { LiveConfig } from '../../config/live-config.ts';
import { fromFailure } from '../../core/errors.ts';
import { findRecipient, type Recipient } from '../../sharing/recipient.ts';
import { parseToken, type TokenRecord } from '../../sharing/tokens.ts';
import { bearerToken } from '../access.ts';
import { sharingLimits } from './limits.ts';
import { Refusal } from './refusal.ts';
import { addToLog } from './request-log.ts';

/** The token that a request says it comes by. */
export interface Credential {
  readonly shareId: string;
  readonly id: string;
  readonly isProvenBy: (record: TokenRecord) => boolean;
}

type Limiter = ReturnType<FastifyInstance['createRateLimit']>;

export class Gate {
  private readonly recipients = new WeakMap<FastifyRequest, Recipient>();
  /** Tokens that were good when last used. Strangers behind the same proxy cannot use up their allowance. */
  private readonly known = new LRUCache<string, TokenRecord>({ max: 10_000 });
  private readonly limiters: Record<'unknown' | 'call' | 'file', Limiter>;

  constructor(
    server: FastifyInstance,
    private readonly settings: LiveConfig,
  ) {
    const {
      windowMs: timeWindow,
      unknownPerAddress,
      callsPerRecipient,
      fileRequestsPerRecipient,
    } = sharingLimits;
    const keyGenerator = (request: FastifyRequest): string => this.recipientOf(request).token.destination;
    this.limiters = {
      unknown: server.createRateLimit({ timeWindow, max: unknownPerAddress }),
      call: server.createRateLimit({ timeWindow, max: callsPerRecipient, keyGenerator }),
      file: server.createRateLimit({ timeWindow, max: fileRequestsPerRecipient, keyGenerator }),
    };
  }

  /** For a request that was admitted. */
  recipientOf(request: FastifyRequest): Recipient {
    return this.recipients.get(request)!;
  }

  /** Blanks the secrets of the file's connections, and of the recipient's own. */
  redact(request: FastifyRequest, text: string): string {
    return this.settings.redact(this.recipients.get(request)?.connections.redact(text) ?? text);
  }

  async admitCall(request: FastifyRequest, reply: FastifyReply): Promise<void> {
    const token = parseToken(bearerToken(request.headers));
    const credential = token && { ...token, isProvenBy: ({ hash }: TokenRecord) => hash === token.hash };
    if (await this.admit('call', credential, request, reply)) return;
    reply.header('www-authenticate', 'Bearer');
    throw new Refusal(
      'UNAUTHENTICATED',
      'The token is missing, wrong, expired or revoked. Ask the provider for a new profile.',
    );
  }

  async admit(
    kind: 'call' | 'file',
    credential: Credential | undefined,
    request: FastifyRequest,
    reply: FastifyReply,
  ): Promise<boolean> {
    const seen = credential && this.known.get(credential.id);
    const proven = seen && credential.isProvenBy(seen) ? seen : undefined;
    if (!proven) await count(this.limiters.unknown, request, reply);
    if (!credential) return false;

    const { config, connections, problem, release } = await this.settings.borrow();
    finished(reply.raw, release);
    // The edit that broke the file may have been meant to shut someone out.
    if (problem) throw fromFailure(problem);
    const recipient = await findRecipient({ connections, shares: config.shares }, credential);
    if (recipient) {
      const { share, destination, token } = recipient;
      const isProven = (proven && proven.hash === token.hash) || credential.isProvenBy(token);
      if (!isProven) return false;
      addToLog(request, { share: share.name, destination: destination.name, tokenId: token.id });
    }
    if (!recipient || !(Date.now() < recipient.token.expiresAt)) {
      this.known.delete(credential.id);
      return false;
    }
    this.known.set(credential.id, recipient.token);
    this.recipients.set(request, recipient);
    reply.raw.once('close', () => void recipient.connections.close());
    await count(this.limiters[kind], request, reply);
    return true;
  }
}

async function count(limiter: Limiter, request: FastifyRequest, reply: FastifyReply): Promise<void> {
  const usage = await limiter(request);
  if (usage.isAllowed || !usage.isExceeded) return;
  reply.header('retry-after', usage.ttlInSeconds);
  throw new Refusal('REQUEST_LIMIT_EXCEEDED', `Too many requests. Try again in ${usage.ttlInSeconds} s.`);
}
