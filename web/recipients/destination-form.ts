// What a person has typed for a new destination, and the settings that it comes to.
import type { NewDestination } from '../../src/settings/added-destination.ts';
import { ownTypes, type OwnType } from './own-types.ts';

export const kinds = {
  folder: { title: 'Folder', about: 'Versioned Parquet, CSV or JSON files in a bucket.' },
  lake: { title: 'Lake', about: 'Delta Lake and Iceberg tables in a bucket.' },
  database: { title: 'Database', about: 'Merged tables with history, in a schema of their own.' },
  sharing: {
    title: 'Delta Sharing',
    about: 'A lake that Luge serves. They need only a profile, which you make after saving.',
  },
};

export type Kind = keyof typeof kinds;

export type Texts = Readonly<Partial<Record<string, string>>>;

export interface TableChoice {
  /** Names of columns, with commas between them. */
  readonly mask?: string;
  readonly exclude?: string;
}

export interface DestinationForm {
  readonly name: string;
  readonly kind: Kind;
  /** `file:NAME` or `own:TYPE`. */
  readonly connection?: string;
  readonly own: Texts;
  readonly store: Texts;
  /** The folder or the schema. It is the name unless one is typed. */
  readonly place: string;
  readonly format?: 'parquet' | 'csv' | 'json';
  readonly writeOnly: boolean;
  /** One on each line. */
  readonly tenants: string;
  readonly allTenants: boolean;
  readonly where: string;
  /** Absent where it gets them all. */
  readonly tables?: ReadonlyMap<string, TableChoice>;
}

export const emptyForm: DestinationForm = {
  name: '',
  kind: 'folder',
  own: {},
  store: {},
  place: '',
  writeOnly: false,
  tenants: '',
  allTenants: false,
  where: '',
};

export function ownTypeOf({ connection = '' }: DestinationForm): OwnType | undefined {
  return connection.startsWith('own:') ? ownTypes[connection.slice('own:'.length)] : undefined;
}

/** What to do before it can be tried. */
export function lackOf({ name, connection, tables }: DestinationForm): string | undefined {
  if (name.trim() === '' || connection === undefined) return 'Give it a name and a connection first.';
  return tables?.size === 0 ? 'Tick at least one table.' : undefined;
}

/** Only what the form shows counts, and not what was typed for another kind. */
export function settingsOf(form: DestinationForm): NewDestination {
  const { kind, allTenants } = form;
  const place = form.place.trim() || form.name.trim();
  const tenants = allTenants ? undefined : listed(form.tenants, '\n');
  const tables = [...(form.tables ?? [])].map(
    ([name, { mask, exclude }]) =>
      [name, { mask: listed(mask, ','), exclude: listed(exclude, ',') }] as const,
  );
  const byKind = {
    folder: {
      prefix: place,
      format: form.format && { type: form.format },
      writeOnly: form.writeOnly || undefined,
    },
    lake: { prefix: place, format: { type: 'lake' } },
    database: { schema: place },
  };
  return {
    connection: connectionOf(form),
    ...byKind[kind === 'sharing' ? 'lake' : kind],
    tenant: tenants?.length === 1 ? tenants[0] : tenants,
    allTenants: allTenants || undefined,
    where: form.where.trim() || undefined,
    tables: form.tables && Object.fromEntries(tables),
  };
}

/** A secret stays as it was typed. Anything else loses the spaces that came with pasting it. */
export function filledIn(fields: OwnType['fields'], texts: Texts): Texts {
  return Object.fromEntries(
    Object.entries(fields).map(([name, { isSecret }]) => [
      name,
      (isSecret ? texts[name] : texts[name]?.trim()) || undefined,
    ]),
  );
}

function connectionOf(form: DestinationForm): NewDestination['connection'] {
  const [type, name] = [ownTypeOf(form), form.connection?.replace(/^\w+:/, '') ?? ''];
  if (!type) return name;
  const store = type.store && { type: 's3', ...filledIn(type.store, form.store) };
  return { type: name, ...filledIn(type.fields, form.own), store };
}

function listed(text = '', separator: string): string[] | undefined {
  const items = text.split(separator).flatMap((item) => item.trim() || []);
  return items.length > 0 ? items : undefined;
}
