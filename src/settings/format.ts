import { z } from 'zod';
import { isObject } from '../core/is-object.ts';
import { parseSize } from '../core/quantities.ts';
import { size } from './values.ts';

const delimiterNames: Record<string, string> = {
  comma: ',',
  semicolon: ';',
  tab: '\t',
  '\\t': '\t',
  pipe: '|',
};

const ownOptions = { delimiter: 'csv', escape: 'csv', types: 'parquet' } as const;

export const formatSettings = z
  .strictObject({
    type: z
      .enum(['parquet', 'csv', 'json'], {
        error: ({ input }) => (input === 'lake' ? 'can be lake only on a destination' : undefined),
      })
      .default('parquet'),
    delimiter: z
      .enum([',', ';', '\t', '|', ...Object.keys(delimiterNames)])
      .transform((name) => delimiterNames[name] ?? name)
      .optional()
      .describe('CSV only; a comma by default'),
    escape: z.enum(['"', '\\']).optional().describe('CSV only; a double quote by default'),
    types: z
      .enum(['portable', 'native'])
      .optional()
      .describe('Parquet only; portable by default. A table changes at its next version'),
    singleFile: z.boolean().default(false),
    targetFileSize: size.default('250MB'),
    successFiles: z.boolean().default(true),
  })
  .superRefine((format, context) => {
    for (const [option, type] of Object.entries(ownOptions)) {
      if (format.type !== type && format[option as keyof typeof ownOptions] !== undefined) {
        context.addIssue({ code: 'custom', path: [option], message: `applies only to "type: ${type}"` });
      }
    }
  });

const lakeFormat = z.strictObject({
  type: z.literal('lake').describe('A Delta Lake table and an Iceberg table, over the same files'),
  targetFileSize: size.default('20MB').describe('A change to one row rewrites a file of about this size'),
});

/** A destination's: that of a delivery folder, or a lake table. */
export const destinationFormat = z.preprocess(
  (format) => (isObject(format) ? { type: 'parquet', ...format } : format),
  z.discriminatedUnion('type', [formatSettings, lakeFormat], { error: 'must be parquet, csv, json or lake' }),
);

export type LakeFormat = z.output<typeof lakeFormat>;

export type FormatSettings = z.output<typeof formatSettings>;

/** What a reader must know about the files. */
export type FileFormat = {
  readonly successFiles: boolean;
  /** For Parquet: what the version began with. A manifest without it means native. */
  readonly types?: FormatSettings['types'];
} & (
  | { readonly type: 'parquet' | 'json' }
  | { readonly type: 'csv'; readonly delimiter: string; readonly escape: '"' | '\\' }
);

/** The part of a format that cannot change without starting a new version. */
export function fileFormat({
  type,
  delimiter = ',',
  escape = '"',
  successFiles,
}: FormatSettings): FileFormat {
  return type === 'csv' ? { type, delimiter, escape, successFiles } : { type, successFiles };
}

/** Whether files may be delivered in the sizes that they have. A file of one row cannot be cut smaller. */
export function sizesSuit(
  { singleFile, targetFileSize }: FormatSettings,
  files: readonly { readonly rows: number; readonly bytes: number }[],
): boolean {
  if (singleFile) return files.length === 1;
  const mostBytes = 1.5 * parseSize(targetFileSize);
  return files.every(({ rows, bytes }) => rows === 1 || bytes <= mostBytes);
}
