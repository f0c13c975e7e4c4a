import type { FastifyInstance, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { mapConcurrently } from '../../core/concurrency.ts';
import { isLugeError } from '../../core/errors.ts';
import { unlessDamaged } from '../../log/damage.ts';
import { offeredTables, servedName } from '../../sharing/offer.ts';
import { ServedTable } from '../../sharing/served-table.ts';
import type { Gate } from './gate.ts';
import { sharingLimits } from './limits.ts';
import { schemaName } from './names.ts';
import { pack, packed, parseInput, wholeNumber } from './wire.ts';

interface Page<Item> {
  readonly items: readonly Item[];
  readonly nextPageToken?: string;
}

/** A page token holds the next name, so that a table which comes or goes meanwhile shifts no other. */
const paging = z.object({ maxResults: wholeNumber.optional(), pageToken: packed(z.string()) });

export function addListRoutes(api: FastifyInstance, gate: Gate): void {
  const shareOf = (request: FastifyRequest): string => servedName(gate.recipientOf(request).share.name);

  async function listTables(request: FastifyRequest): Promise<Page<object>> {
    const recipient = gate.recipientOf(request);
    const offered = await offeredTables(recipient);
    const { items, nextPageToken } = pageOf(request, offered, (table) => table.servedName);
    // One that is damaged or that another writer has changed stays listed, so that it fails when read and is not missed.
    const isThere = await mapConcurrently(items, 16, (table) =>
      ServedTable.open(recipient, table).then(
        Boolean,
        (error: unknown) => isLugeError(error, 'not-ours') || (unlessDamaged(error) ?? true),
      ),
    );
    return {
      items: items
        .filter((_, index) => isThere[index])
        .map((table) => ({ name: table.servedName, schema: schemaName, share: shareOf(request) })),
      nextPageToken,
    };
  }

  api.get('/shares', (request) => pageOf(request, [{ name: shareOf(request) }], ({ name }) => name));
  api.get('/shares/:share', (request) => ({ share: { name: shareOf(request) } }));
  api.get('/shares/:share/schemas', (request) =>
    pageOf(request, [{ name: schemaName, share: shareOf(request) }], ({ name }) => name),
  );
  api.get('/shares/:share/schemas/:schema/tables', listTables);
  api.get('/shares/:share/all-tables', listTables);
}

/** `all` is in order of name. */
function pageOf<Item>(
  { query }: FastifyRequest,
  all: readonly Item[],
  nameOf: (item: Item) => string,
): Page<Item> {
  const { maxResults = Infinity, pageToken: from = '' } = parseInput(paging, query);
  const left = all.filter((item) => nameOf(item) >= from);
  const size = Math.min(maxResults, sharingLimits.itemsPerPage);
  const next = left[size];
  return { items: left.slice(0, size), nextPageToken: next && pack(nameOf(next)) };
}
