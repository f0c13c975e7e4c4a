// What the names in a path stand for. A recipient has one share with one schema, and letter case does not count.
import type { FastifyRequest } from 'fastify';
import { offeredTables, servedName, type OfferedTable } from '../../sharing/offer.ts';
import type { Recipient } from '../../sharing/recipient.ts';
import { notFound } from './refusal.ts';
import { addToLog } from './request-log.ts';

/** The destination's name is the provider's own business. */
export const schemaName = 'default';

export function requireOwnPath(request: FastifyRequest, recipient: Recipient): void {
  const own = servedName(recipient.share.name);
  const { share = own, schema = schemaName } = request.params as { share?: string; schema?: string };
  if (!isSame(share, own) || !isSame(schema, schemaName)) throw notFound();
}

export async function tableNamed(
  request: FastifyRequest,
  recipient: Recipient,
  name: string,
): Promise<OfferedTable> {
  const [table] = await offeredTables(recipient, (each) => isSame(each.servedName, name));
  if (!table) throw notFound();
  addToLog(request, { table: table.name });
  return table;
}

function isSame(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}
