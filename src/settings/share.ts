import { z } from 'zod';
import { shareFields, type ShareSettings } from './share-fields.ts';
import { shareProblems } from './share-problems.ts';
import { sizeProblems } from './share-size.ts';
import { folderName } from './values.ts';

function reportProblems(share: ShareSettings, context: z.RefinementCtx, mayStore: boolean): void {
  const excess = sizeProblems(share, mayStore);
  for (const { path, message } of excess.length > 0 ? excess : shareProblems(share)) {
    context.addIssue({ code: 'custom', path: [...path], message });
  }
}

const asWritten = (share: ShareSettings, context: z.RefinementCtx): void =>
  reportProblems(share, context, share.store !== undefined);

/** One share as the file has it. Its output is valid input, and parses to itself. */
export const shareSettings = shareFields.superRefine(asWritten);

const included = z
  .record(folderName, z.string().min(1))
  .optional()
  .describe('Set by Luge: those of the tables that "include" has found, each with its schema and name');

/** One share with its name, as the client takes it. */
export const namedShare = shareFields.extend({ name: folderName, included }).superRefine(asWritten);

/** The input of the `share` workflow. */
export const workflowShare = shareFields
  .extend({
    name: folderName,
    included,
    storedDestinations: z
      .string()
      .regex(/^[0-9a-f]{32}$/)
      .optional()
      .describe("Set by the client: the digest of the destinations, which lie in the share's store"),
  })
  .superRefine((share, context) => {
    reportProblems(share, context, false);
    if (share.storedDestinations && (!share.store || Object.keys(share.destinations).length > 0)) {
      const message = 'needs a "store", and cannot go with "destinations"';
      context.addIssue({ code: 'custom', path: ['storedDestinations'], message });
    }
  });

export type Share = z.output<typeof workflowShare>;
