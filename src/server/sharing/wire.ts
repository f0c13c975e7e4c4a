// Reading what a client sends, and writing what it can read.
import { z } from 'zod';
import { Refusal } from './refusal.ts';

/** As a JSON number, or as the text of a query parameter. */
export const wholeNumber = z
  .union([z.number(), z.string().regex(/^\d+$/).transform(Number)], {
    error: 'must be a whole number, from 0',
  })
  .refine((value) => Number.isSafeInteger(value) && value >= 0, { error: 'must be a whole number, from 0' });

export const time = z.iso
  .datetime({ offset: true, error: 'must be a time, such as 2027-01-31T14:05:09Z' })
  .transform((text) => Date.parse(text));

export function parseInput<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const { success, data, error } = schema.safeParse(input ?? {});
  if (success) return data;
  const { path, message } = error.issues[0]!;
  throw new Refusal('INVALID_PARAMETER_VALUE', `${path.join('.') || 'The request'}: ${message}.`);
}

/** Text for the client to hand back. It is no secret, and `packed` reads it again. */
export function pack(value: unknown): string {
  return Buffer.from(JSON.stringify(value)).toString('base64url');
}

export function packed<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema> | undefined> {
  const unpack = (text: string, context: z.RefinementCtx): z.output<Schema> => {
    try {
      return schema.parse(JSON.parse(Buffer.from(text, 'base64url').toString()));
    } catch {
      context.addIssue('is not one that this server gave');
      return z.NEVER;
    }
  };
  return z
    .string()
    .nullish()
    .transform((text, context) => (text ? unpack(text, context) : undefined));
}

/** In ASCII, as the Python client also ends a line at characters such as U+2028, which a name or a bound may hold. */
export function jsonLine(value: unknown): string {
  return JSON.stringify(value).replace(
    /[\u0080-\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
