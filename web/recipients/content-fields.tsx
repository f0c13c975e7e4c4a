import type { ReactNode } from 'react';
import { TextField, Tick } from '../parts/field.tsx';
import { Card } from '../parts/layout.tsx';
import { LongTable } from '../parts/long-table.tsx';
import type { TableChoice } from './destination-form.ts';
import type { FormProps } from './place-fields.tsx';

const columnLists = { mask: 'Mask', exclude: 'Leave out' };

const head = (
  <>
    <th>Table</th>
    <th>{columnLists.mask} these columns</th>
    <th>{columnLists.exclude} these columns</th>
  </>
);

export function ContentFields({ form, choices, change }: FormProps): ReactNode {
  const { tables } = form;
  function choose(name: string, choice: TableChoice | undefined): void {
    const chosen = new Map(tables);
    if (choice) chosen.set(name, choice);
    else chosen.delete(name);
    change({ tables: chosen });
  }
  return (
    <Card title="What it gets">
      <div className="fields">
        {choices.hasTenants && !form.allTenants && (
          <TextField
            title="Tenant"
            hint="Whose rows it gets. For several, one on each line"
            isLong
            value={form.tenants}
            onChange={(tenants) => change({ tenants })}
          />
        )}
        <TextField
          title="Filter"
          hint="If only some rows: one SQL expression, for every table"
          isLong
          value={form.where}
          onChange={(where) => change({ where })}
        />
        {choices.hasTenants && (
          <Tick checked={form.allTenants} onChange={(allTenants) => change({ allTenants })}>
            It gets the rows of all tenants
          </Tick>
        )}
        <Tick
          checked={tables !== undefined}
          onChange={(isOn) => change({ tables: isOn ? new Map() : undefined })}
        >
          Choose tables, and mask or leave out columns
        </Tick>
      </div>
      {tables && (
        <LongTable label="Its tables" head={head} rows={choices.tables}>
          {(name, position) => (
            <TableRow
              key={name}
              {...{ name, position }}
              choice={tables.get(name)}
              onChange={(choice) => choose(name, choice)}
            />
          )}
        </LongTable>
      )}
    </Card>
  );
}

interface RowProps {
  readonly name: string;
  readonly position: number;
  readonly choice: TableChoice | undefined;
  readonly onChange: (choice: TableChoice | undefined) => void;
}

function TableRow({ name, position, choice, onChange }: RowProps): ReactNode {
  return (
    <tr aria-rowindex={position}>
      <th scope="row">
        <Tick checked={choice !== undefined} onChange={(isOn) => onChange(isOn ? {} : undefined)}>
          {name}
        </Tick>
      </th>
      {(['mask', 'exclude'] as const).map((list) => (
        <td key={list}>
          {choice && (
            <input
              aria-label={`${columnLists[list]} in ${name}`}
              placeholder="Names, with commas"
              value={choice[list] ?? ''}
              onChange={({ target }) => onChange({ ...choice, [list]: target.value })}
            />
          )}
        </td>
      ))}
    </tr>
  );
}
