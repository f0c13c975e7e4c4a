import { z } from 'zod';
import { listing } from '../../client/listing.ts';
import { LugeClient } from '../../client/luge-client.ts';
import type { Session } from '../../client/session.ts';
import { LugeError } from '../../core/errors.ts';
import type { ShareStatus } from '../../scheduler/status.ts';
import { requireSettings } from '../../settings/parse.ts';
import { metricsText, shareMetricsText } from './metrics.ts';
import { StatusCache } from './status-cache.ts';

/** Within Prometheus's own ten seconds. */
export const timeoutMs = 4000;

const parameters = listing.extend({ share: z.string().optional(), destination: z.string().optional() });

/** Answers `/metrics`: every share from the cache, or with `share`, a page of that one's destinations as they are now. */
export class Scrapes {
  private readonly cache: StatusCache;

  constructor(private readonly session: Session) {
    this.cache = new StatusCache({
      // The worker's own counters are given even while Temporal is away.
      names: () =>
        this.withClient((client, expected) =>
          session.temporal.client
            .withDeadline(Date.now() + timeoutMs, () => client.running(expected))
            .catch(() => expected),
        ),
      status: (name) => inTime(this.withClient((client) => client.share(name).overview())),
    });
  }

  async answer(query: URLSearchParams): Promise<string> {
    const known = [...query].filter(([name]) => Object.hasOwn(parameters.shape, name));
    if (known.length === 0) return metricsText(await this.cache.read(), Date.now());
    const { share: name, destination, ...wanted } = requireSettings(parameters, Object.fromEntries(known));
    if (name === undefined)
      throw new LugeError('usage', 'Destinations are listed for one share at a time.', 'Add share=NAME.');
    const askedAt = Date.now();
    const status = await this.withClient(async (client) => {
      const share = client.share(name);
      await share.requireRunning();
      return inTime(share.status({ destination }, wanted));
    });
    return shareMetricsText({ name, status, askedAt }, Date.now());
  }

  private withClient<T>(work: (client: LugeClient, sharesInFile: string[]) => Promise<T>): Promise<T> {
    const { temporal, live } = this.session;
    return live.use(({ config, connections }) =>
      work(
        new LugeClient(temporal, connections, timeoutMs),
        config.shares.map(({ name }) => name),
      ),
    );
  }
}

/** A store's client may go on trying for minutes. */
function inTime(status: Promise<ShareStatus>): Promise<ShareStatus> {
  return new Promise((resolve, reject) => {
    const late = new LugeError('unavailable', 'The share or its store did not answer in time.', 'Try again.');
    const timer = setTimeout(reject, timeoutMs + 1000, late).unref();
    void status.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
