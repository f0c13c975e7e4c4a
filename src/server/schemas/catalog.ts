import { z } from 'zod';
import { methodNames } from '../../core/method.ts';
import { listOf, time } from './status.ts';

const column = z.object({
  name: z.string(),
  type: z.string().describe('As the source spells it'),
  suits: listOf(z.enum(['key', 'cursor', 'deleteFlag'])),
});

const ties = z.object({
  columns: listOf(z.string()).describe('Those that could be its "tenantColumn"'),
  suggestedColumn: z.string().optional(),
  keys: listOf(
    z.object({
      parent: z.string().describe('The first of that table\'s "names"'),
      columns: listOf(z.string()),
      referenced: listOf(z.string()),
      isSuggested: z.boolean(),
    }),
  ).describe('Its foreign keys that lead to a tenant, for "tenantVia"'),
});

const catalogTable = z.object({
  names: listOf(z.string()).describe('Each way to write it in "from", shortest first'),
  kind: z.enum(['table', 'view', 'folder']),
  columns: listOf(column),
  suggestions: z.object({
    method: z.enum(methodNames).optional().describe('"diff", for a table with a primary key'),
    key: listOf(z.string()).optional(),
    updatedAt: z.string().optional(),
    createdAt: z.string().optional(),
    deleteFlag: z.string().optional(),
  }),
  ties: ties.optional().describe('In a share with "tenantColumn"'),
  bytes: z.number().optional(),
  method: z.enum(methodNames).optional().describe("A received folder's method, which its sender chose"),
  problem: z.string().optional().describe('Why it cannot be read'),
});

export const catalog = z.object({
  readAt: time,
  methods: listOf(z.enum(methodNames)).describe('The methods that the source offers'),
  tables: listOf(catalogTable),
});

export type CatalogColumn = z.output<typeof column>;
export type CatalogTies = z.output<typeof ties>;
export type CatalogTable = z.output<typeof catalogTable>;
export type Catalog = z.output<typeof catalog>;
