import { z } from 'zod';
import { defineConnector } from '../connector.ts';

const secret = z.string().regex(/^whsec_[A-Za-z0-9+/]{32,86}={0,2}$/, {
  error:
    'must be "whsec_" and 24 to 64 random bytes in base64; make one with: echo whsec_$(openssl rand -base64 32)',
});

export const webhook = defineConnector({
  settings: z.strictObject({
    type: z.literal('webhook'),
    url: z
      .url({ protocol: /^https?$/, error: 'must be an http:// or https:// URL' })
      .refine((url) => !/^\w+:\/\/[^/?#]*@/.test(url), { error: 'must hold no user name or password' }),
    secret: secret.describe('Signs each request, as the Standard Webhooks specification says'),
    previousSecret: secret.optional().describe('Signs too, while the receiver changes over'),
  }),
  // Many endpoints hold a token in their URL.
  secrets: ({ url, secret, previousSecret }) => [url, secret, previousSecret],
  own: {
    allowed: ['url', 'secret', 'previousSecret'],
    hosts: ({ url }) => [{ name: new URL(url).hostname }],
  },
  open: {
    webhook: async ({ url, secret, previousSecret }, { name, guard }) =>
      new (await import('./endpoint.ts')).Endpoint(
        name,
        url,
        previousSecret ? [secret, previousSecret] : [secret],
        guard,
      ),
  },
});
