import { createHmac } from 'node:crypto';
import http from 'node:http';
import https from 'node:https';
import { LugeError, messageOf } from '../../core/errors.ts';
import type { AddressGuard } from '../../system/address-guard.ts';

const patience = 15_000;

/** The `v1` signature of https://www.standardwebhooks.com. */
export function signature(secret: string, id: string, seconds: number, body: string): string {
  const key = Buffer.from(secret.replace(/^whsec_/, ''), 'base64');
  return `v1,${createHmac('sha256', key).update(`${id}.${seconds}.${body}`).digest('base64')}`;
}

/** Where a webhook's requests go. */
export class Endpoint {
  constructor(
    private readonly name: string,
    private readonly url: string,
    private readonly secrets: readonly string[],
    private readonly guard?: AddressGuard,
  ) {}

  /** Makes one attempt. `not-found` means that the receiver wants no more, and `unavailable` is any other failure. */
  async send(id: string, payload: unknown, signal: AbortSignal): Promise<void> {
    const [body, seconds] = [JSON.stringify(payload), Math.floor(Date.now() / 1000)];
    const headers = {
      'content-type': 'application/json',
      'user-agent': 'Luge',
      'webhook-id': id,
      'webhook-timestamp': String(seconds),
      'webhook-signature': this.secrets.map((secret) => signature(secret, id, seconds, body)).join(' '),
    };
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(new Error('it did not answer in time')), patience);
    const status = await this.post(headers, body, AbortSignal.any([signal, timeout.signal]))
      .catch((error: Error) => {
        throw this.failure('unavailable', `could not be reached: ${messageOf(error.cause ?? error)}`);
      })
      .finally(() => clearTimeout(timer));
    if (status < 200 || status >= 300)
      throw this.failure(status === 410 ? 'not-found' : 'unavailable', `answered ${status}`);
  }

  close(): Promise<void> {
    return Promise.resolve();
  }

  /** Gives the status, and follows no redirect. `fetch` has no way to guard the address that it connects to. */
  private post(headers: http.OutgoingHttpHeaders, body: string, signal: AbortSignal): Promise<number> {
    const url = new URL(this.url);
    const guarded = this.guard && { lookup: this.guard.lookup, agent: false };
    return new Promise((resolve, reject) => {
      (url.protocol === 'https:' ? https : http)
        .request(url, { method: 'POST', headers, signal, ...guarded }, (response) => {
          resolve(response.statusCode ?? 0);
          response.destroy();
        })
        .on('error', reject)
        .on('close', () => reject(new Error('it hung up')))
        .end(body);
    });
  }

  private failure(code: 'unavailable' | 'not-found', what: string): LugeError {
    return new LugeError(code, `The webhook "${this.name}" ${what}.`, 'Check its "url", and the receiver.');
  }
}
