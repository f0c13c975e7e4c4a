import { find, fullPath } from './history.ts';
import { holds, schemaAt, sees, usesSchema } from './privileges.ts';
import { records } from './results.ts';
import { grammar, missing, parseText, SqlError } from './syntax.ts';

const maxRows = 10_000;

/** SHOW does not name the database or schema that it cannot enter. */
const noScope = () =>
  new SqlError(
    '002043',
    '02000',
    'SQL compilation error:\nObject does not exist, or operation cannot be performed.',
  );

function objectsIn(session, schemaName) {
  const path = fullPath(session, schemaName, 2);
  const schema = schemaAt(session, path);
  if (!schema || !usesSchema(session, schema)) throw noScope();
  return [...session.account.objects.values()]
    .filter(
      (object) =>
        object.path[0] === path[0] && object.path[1] === path[1] && (object.owner ?? session) === session,
    )
    .filter((object) => sees(session, object))
    .sort((a, b) => (a.path[2] < b.path[2] ? -1 : 1));
}

function page(rows, like, limit, from) {
  const wildcards =
    like &&
    parseText(like)
      .replace(/[^\w%]/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`)
      .replaceAll('%', '.*')
      .replaceAll('_', '.');
  const pattern = new RegExp(`^${wildcards ?? '.*'}$`, 'isu');
  const found = rows.filter(({ name }) => pattern.test(name) && (!from || name > parseText(from)));
  if (Number(limit ?? found.length) > maxRows)
    throw new SqlError(
      '090153',
      '22000',
      'The result set size exceeded the max number of rows(10000) supported for SHOW statements.',
    );
  return records(found.slice(0, limit));
}

const describe = ({ path, createdOn, comment = '', trackedSince, query, retention, rows, shown }) => ({
  created_on: new Date(createdOn),
  name: path[2],
  database_name: path[0],
  schema_name: path[1],
  comment,
  change_tracking: trackedSince ? 'ON' : 'OFF',
  ...(query
    ? { text: `CREATE VIEW ${path[2]} AS ${query}` }
    : {
        rows,
        bytes: 1024,
        retention_time: String(retention),
        is_external: 'N',
        is_hybrid: 'N',
        is_iceberg: 'N',
      }),
  ...shown,
});

const columnsOf = ({ path, columns }) =>
  columns.map(({ name, type: { duck, native, ...type }, required = false, collation }) => ({
    table_name: path[2],
    schema_name: path[1],
    column_name: name,
    data_type: JSON.stringify({ ...type, nullable: !required, collation }),
    'null?': required ? 'NOT_NULL' : 'true',
  }));

const paging = String.raw`(?: LIMIT (\d+)(?: FROM (<TEXT>))?)?`;

export const shows: [RegExp, (session, query, ...groups) => unknown][] = [
  [
    grammar(`SHOW SCHEMAS(?: LIKE (<TEXT>))? IN DATABASE (<NAME>)${paging}`),
    (session, _, like, name, limit, from) => {
      const [database] = fullPath(session, name, 1);
      const schemas = [...session.account.schemas.values()].filter(({ path }) => path[0] === database);
      if (schemas.length === 0 || !holds(session, 'USAGE', 'DATABASE', [database])) throw noScope();
      const names = schemas.filter((schema) => usesSchema(session, schema)).map(({ path }) => path[1]);
      return page(
        ['INFORMATION_SCHEMA', ...names].sort().map((name) => ({ name })),
        like,
        limit,
        from,
      );
    },
  ],
  [
    grammar(`SHOW (TABLES|VIEWS)(?: LIKE (<TEXT>))? IN SCHEMA (<NAME>)${paging}`),
    (session, _, kind, like, schema, limit, from) =>
      page(
        objectsIn(session, schema)
          .filter(({ query }) => Boolean(query) === (kind === 'VIEWS'))
          .map(describe),
        like,
        limit,
        from,
      ),
  ],
  [
    grammar(`SHOW OBJECTS(?: LIKE (<TEXT>))? IN SCHEMA (<NAME>)${paging}`),
    (session, _, like, schema, limit, from) => {
      const rows = objectsIn(session, schema).map(({ path, query, comment = '' }) => ({
        name: path[2],
        kind: query ? 'VIEW' : 'TABLE',
        comment,
      }));
      return page(rows, like, limit, from);
    },
  ],
  [
    grammar('SHOW COLUMNS IN (TABLE|VIEW) (<NAME>)'),
    (session, _, kind, name) => {
      // sql-reference/sql/show-columns has a keyword for each, and does not say that one takes the other.
      const object = find(session, name);
      if (Boolean(object.query) !== (kind === 'VIEW')) throw missing(name);
      return records(columnsOf(object));
    },
  ],
  // This one is cut short without an error.
  [
    grammar('SHOW COLUMNS IN SCHEMA (<NAME>)'),
    (session, _, name) => records(objectsIn(session, name).flatMap(columnsOf).slice(0, maxRows)),
  ],
  [
    grammar('SHOW IMPORTED KEYS IN SCHEMA (<NAME>)'),
    (session, _, name) =>
      records(
        objectsIn(session, name).flatMap(({ path, foreignKeys = [] }) =>
          foreignKeys.flatMap(({ columns, parent, referenced }, key) =>
            columns
              .map((fk_column_name, index) => ({
                pk_database_name: parent[0],
                pk_schema_name: parent[1],
                pk_table_name: parent[2],
                pk_column_name: referenced[index],
                fk_table_name: path[2],
                fk_column_name,
                key_sequence: index + 1,
                fk_name: `SYS_CONSTRAINT_${key}`,
              }))
              .reverse(),
          ),
        ),
      ),
  ],
  [
    grammar('SHOW PRIMARY KEYS IN SCHEMA (<NAME>)'),
    (session, _, name) =>
      records(
        objectsIn(session, name).flatMap(({ path, primaryKey = [] }) =>
          primaryKey
            .map((column_name, index) => ({ table_name: path[2], column_name, key_sequence: index + 1 }))
            .reverse(),
        ),
      ),
  ],
];
