// Secrets come from a file or from standard input, as a command line shows in a list of processes.
import { text } from 'node:stream/consumers';
import { YamlFile } from '../../../config/yaml-file.ts';
import { LugeError, messageOf } from '../../../core/errors.ts';
import { isObject } from '../../../core/is-object.ts';
import { readText } from '../../../system/read-text.ts';
import type { CommonOptions } from '../../options.ts';

export interface SettingsFlags extends CommonOptions {
  readonly file?: string;
  readonly connection?: string;
  readonly tenant?: readonly string[];
  readonly allTenants?: boolean;
  readonly prefix?: string;
  readonly schema?: string;
  readonly where?: string;
  readonly format?: string;
}

export function settingsInFlags({
  connection,
  tenant,
  allTenants,
  prefix,
  schema,
  where,
  format,
}: SettingsFlags): Record<string, unknown> {
  const settings = {
    connection,
    tenant: tenant?.length === 1 ? tenant[0] : tenant,
    allTenants,
    prefix,
    schema,
    where,
    format: format && { type: format },
  };
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));
}

/** YAML or JSON. `-` is standard input. */
export async function settingsInFile(file: string | undefined): Promise<Record<string, unknown>> {
  if (file === undefined) return {};
  const origin = file === '-' ? 'standard input' : file;
  const written = await (file === '-' ? text(process.stdin) : readText(file)).catch((error: unknown) => {
    throw new LugeError(
      'usage',
      `${origin} cannot be read: ${messageOf(error)}.`,
      'Give --file a YAML or JSON file, or - for standard input.',
    );
  });
  const settings = YamlFile.parse(written, origin).data();
  if (isObject(settings)) return settings;
  throw new LugeError(
    'usage',
    `${origin} holds no settings.`,
    'Write them as "name: value" entries, or as a JSON object.',
  );
}
