import { z } from 'zod';
import { limits } from '../core/limits.ts';
import { parseDuration, parsePercentage, parseSize } from '../core/quantities.ts';

/** A name that is safe as one folder in any store, and as one segment of a workflow id. */
export const folderName = z
  .string()
  .min(1)
  .max(limits.nameLength)
  .refine((name) => !/^[.\s]|[.\s]$|[/\\\p{Cc}]/u.test(name) && !/^(_luge|__proto__)$/i.test(name), {
    error:
      'cannot be used as a name: it becomes a folder, so it may not hold a slash, start or end with a dot or a space, or be "_luge"',
  });

export const prefix = z
  .string()
  .refine((path) => path.split('/').every((part) => part === '' || folderName.safeParse(part).success), {
    error: 'must be folder names joined by "/", with no ".." among them',
  });

/** One column or a list of them. */
export const columnList = z
  .union([z.string().min(1), z.array(z.string().min(1))], { error: 'must be a column or a list of columns' })
  .transform((names) => [names].flat());

const aDuration = 'must be a duration, such as 30s, 15m, 6h or 1d';
export const duration = z
  .string({ error: aDuration })
  .refine((text) => parseDuration(text) >= 0, { error: aDuration });

/** The time between two things that a share does by itself. */
export const period = duration.refine((text) => !(parseDuration(text) < 1000), {
  error: 'must be at least 1s',
});

const aPercentage = 'must be a percentage from 0% to 100%, with its % sign, such as 20% or 0.5%';
export const percentage = z
  .string({ error: aPercentage })
  .refine((text) => parsePercentage(text) <= 1_000_000, { error: aPercentage });

const aSize = 'must be a size, such as 250MB or 1GiB';
export const size = z
  .union([z.string(), z.int()], { error: aSize })
  .refine((value) => parseSize(value) > 0, { error: aSize });

export const compactAfter = z
  .int()
  .min(1)
  .describe(
    'Compacts once a version has more increments than this, or more rows in them than in its snapshot',
  );
