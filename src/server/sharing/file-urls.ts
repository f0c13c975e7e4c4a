// A bucket serves its own files. Those of a local store are served here, by URLs that end with their token.
import send from '@fastify/send';
import type { FastifyInstance } from 'fastify';
import { basename, dirname } from 'node:path';
import { z } from 'zod';
import { lakeRoot } from '../../destinations/lake/lake-table.ts';
import type { StorePath } from '../../log/store-path.ts';
import type { Recipient } from '../../sharing/recipient.ts';
import { shareId } from '../../sharing/sharing-folder.ts';
import { tokenIdPattern, type TokenRecord } from '../../sharing/tokens.ts';
import { isSignedBy, signerFor } from '../../sharing/url-key.ts';
import type { SignedUrl } from '../../stores/store.ts';
import type { Gate } from './gate.ts';
import { sharingLimits } from './limits.ts';
import { tableNamed } from './names.ts';
import { notFound, Refusal } from './refusal.ts';
import { pack, packed } from './wire.ts';

/** What a URL lets its holder read. */
const fileGrant = packed(
  z.object({
    shareId: z.string(),
    id: z.string().regex(tokenIdPattern),
    table: z.string(),
    path: z.string(),
    expiresAt: z.number(),
  }),
);

/** Signs paths under `root`, the folder of the table that the recipient calls `table`. */
export function fileSigner(
  { share, token: record }: Recipient,
  token: string,
  table: string,
  root: StorePath,
  endpoint: string,
): (path: string) => Promise<SignedUrl> {
  const { store } = root;
  const expiresAt = Math.min(Date.now() + sharingLimits.urlLifetimeMs, record.expiresAt);
  if (store.signUrl) return (path) => store.signUrl!(root.at(path).path, expiresAt);
  const sign = signerFor(token, record.urlKey);
  return (path) => {
    const grant = pack({ shareId: shareId(share), id: record.id, table, path, expiresAt });
    // Delta Kernel, which newer clients read with, knows a signed URL only by a cloud's parameter. This is Azure's.
    return Promise.resolve({ url: `${endpoint}/files/${grant}?sp=r&signature=${sign(grant)}`, expiresAt });
  };
}

export function addFileRoute(server: FastifyInstance, gate: Gate): void {
  server.route<{ Params: { grant: string }; Querystring: { signature?: unknown } }>({
    method: ['GET', 'HEAD'],
    url: '/files/:grant',
    async handler(request, reply) {
      const { params, query } = request;
      const grant = fileGrant.safeParse(params.grant).data;
      const isProvenBy = ({ urlKey }: TokenRecord): boolean =>
        isSignedBy(urlKey, params.grant, String(query.signature));
      const isAdmitted = await gate.admit('file', grant && { ...grant, isProvenBy }, request, reply);
      if (!grant || !isAdmitted || grant.expiresAt <= Date.now())
        throw new Refusal('PERMISSION_DENIED', 'This URL is wrong or has expired. Query the table again.');

      const recipient = gate.recipientOf(request);
      const table = await tableNamed(request, recipient, grant.table);
      const root = await lakeRoot(recipient.connections, table, recipient.destination);
      if (!root.store.isLocal) throw notFound();
      const file = root.at(grant.path).url;
      const options = { root: dirname(file), cacheControl: false, index: false, highWaterMark: 2 ** 20 };
      const sent = await send(request.raw, encodeURIComponent(basename(file)), options);
      if (sent.statusCode === 404) throw notFound();
      if (sent.type === 'error' && sent.statusCode >= 500) throw sent.metadata.error;
      return reply.code(sent.statusCode).headers(sent.headers).send(sent.stream);
    },
  });
}
