import type { Client } from '@temporalio/client';
import { attributeNames, searchAttributesOf, type SearchAttribute } from '../scheduler/search-attributes.ts';

/**
 * Whether the namespace has Luge's search attributes, as keywords: only those take `STARTS_WITH`. It is asked by a
 * search, as listing them takes an operator's rights. In doubt it has not, since an unknown one would stop a workflow.
 */
export function hasSearchAttributes({ workflow }: Client): Promise<boolean> {
  return workflow.count(attributeNames.map((name) => `${name} STARTS_WITH "/"`).join(' AND ')).then(
    () => true,
    () => false,
  );
}

/** For a workflow of this share that is about to be started. */
export async function searchAttributesFor(client: Client, share: string): Promise<SearchAttribute[]> {
  return (await hasSearchAttributes(client)) ? searchAttributesOf(share) : [];
}
