import { z } from 'zod';
import { limits } from '../core/limits.ts';

/** The settings of a table that say whose each row is. */
export const tenancySettings = {
  tenantColumn: z.string().min(1).optional().describe("Replaces the share's, for this table"),
  tenantVia: z
    .record(z.string().min(1), z.string().min(1))
    .optional()
    .describe("Each row is its parent's tenant's: { order_id: orders.id }"),
  everyTenant: z.boolean().optional().describe('Every tenant gets all its rows'),
};

const aTenant = 'must be text, a whole number, or a list of them; put a very large number in quotes';
const oneTenant = z.union(
  [
    z
      .string()
      .regex(/^\P{Cc}+$/u)
      .max(limits.tenantLength),
    z.int(),
  ],
  { error: aTenant },
);

export const tenantSetting = z.union(
  [oneTenant, z.array(oneTenant).min(1).max(limits.tenantsPerDestination)],
  {
    error: aTenant,
  },
);

export type TenantSetting = z.output<typeof tenantSetting>;

export type TenancySettings = z.output<z.ZodObject<typeof tenancySettings>>;
