import { z } from 'zod';
import { parseSize } from '../quantities.ts';
import { size } from './values.ts';

const delimiterNames: Record<string, string> = {
  comma: ',',
  semicolon: ';',
  tab: '\t',
  '\\t': '\t',
  pipe: '|',
};

export const formatSettings = z
  .strictObject({
    type: z.enum(['parquet', 'csv', 'json']).default('parquet'),
    delimiter: z
      .enum([',', ';', '\t', '|', ...Object.keys(delimiterNames)])
      .transform((name) => delimiterNames[name] ?? name)
      .optional()
      .describe('CSV only; a comma by default'),
    escape: z.enum(['"', '\\']).optional().describe('CSV only; a double quote by default'),
    singleFile: z.boolean().default(false),
    targetFileSize: size.default('250MB'),
    successFiles: z.boolean().default(true),
  })
  .superRefine((format, context) => {
    for (const option of ['delimiter', 'escape'] as const) {
      if (format.type !== 'csv' && format[option] !== undefined) {
        context.addIssue({ code: 'custom', path: [option], message: 'applies only to "type: csv"' });
      }
    }
  });

export type FormatSettings = z.output<typeof formatSettings>;

/** What a reader must know about the files. Changing any of it starts a new version. */
export type FileFormat = { readonly successFiles: boolean } & (
  | { readonly type: 'parquet' | 'json' }
  | { readonly type: 'csv'; readonly delimiter: string; readonly escape: '"' | '\\' }
);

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
