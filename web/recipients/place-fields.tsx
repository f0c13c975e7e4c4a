import type { ReactNode } from 'react';
import type { Choices } from '../../src/server/schemas/recipient.ts';
import { ChoiceField, TextField, Tick } from '../parts/field.tsx';
import { Card } from '../parts/layout.tsx';
import { kinds, ownTypeOf, type DestinationForm, type Kind, type Texts } from './destination-form.ts';
import { ownTypes, type OwnType } from './own-types.ts';

export interface FormProps {
  readonly form: DestinationForm;
  readonly choices: Choices;
  readonly change: (changes: Partial<DestinationForm>) => void;
}

const formats = [
  { value: '', title: "The share's" },
  { value: 'parquet', title: 'Parquet' },
  { value: 'csv', title: 'CSV' },
  { value: 'json', title: 'JSON' },
] as const;

export function PlaceFields({ form, choices, change }: FormProps): ReactNode {
  const isDatabase = form.kind === 'database';
  const type = ownTypeOf(form);
  const connections = [
    ...Object.entries(ownTypes).map(([name, own]) => ({
      ...own,
      value: `own:${name}`,
      title: `Their ${own.title}`,
    })),
    ...choices.connections.map((own) => ({
      ...own,
      value: `file:${own.name}`,
      title: own.name,
      note: `${own.type}, in luge.yaml`,
    })),
  ].filter((connection) => connection.isDatabase === isDatabase);
  const choose = (kind: Kind): void =>
    change({ kind, ...((kind === 'database') !== isDatabase && { connection: undefined }) });
  return (
    <Card title="Where it goes">
      <div className="fields">
        <div className="field whole">
          <div className="segments" role="group" aria-label="Kind">
            {(Object.keys(kinds) as Kind[]).map((kind) => (
              <button key={kind} aria-pressed={kind === form.kind} onClick={() => choose(kind)}>
                {kinds[kind].title}
              </button>
            ))}
          </div>
          <small>{kinds[form.kind].about}</small>
        </div>
        <TextField title="Name" value={form.name} onChange={(name) => change({ name })} />
        <ChoiceField
          title="Connection"
          options={connections}
          value={form.connection}
          onChange={(connection) => change({ connection })}
        />
        <TextField
          title={isDatabase ? 'Schema' : 'Folder path'}
          hint="The name, unless you give another"
          value={form.place}
          onChange={(place) => change({ place })}
        />
        {form.kind === 'folder' && (
          <ChoiceField
            title="Format"
            options={formats}
            value={form.format ?? ''}
            onChange={(format) => change({ format: format || undefined })}
          />
        )}
        {type && <OwnFields fields={type.fields} texts={form.own} onChange={(own) => change({ own })} />}
        {type?.store && (
          <OwnFields fields={type.store} texts={form.store} onChange={(store) => change({ store })} />
        )}
        {form.kind === 'folder' && (
          <Tick checked={form.writeOnly} onChange={(writeOnly) => change({ writeOnly })}>
            Luge may only write there, and not read or delete
          </Tick>
        )}
      </div>
    </Card>
  );
}

interface OwnProps {
  readonly fields: OwnType['fields'];
  readonly texts: Texts;
  readonly onChange: (texts: Texts) => void;
}

export function OwnFields({ fields, texts, onChange }: OwnProps): ReactNode {
  return Object.entries(fields).map(([name, look]) => (
    <TextField
      key={name}
      {...look}
      value={texts[name]}
      onChange={(text) => onChange({ ...texts, [name]: text })}
    />
  ));
}
