import { compile, find, findOwned, fullPath, recordCommit, sqlName } from './history.ts';
import { demand, enterSchema, holds, owns } from './privileges.ts';
import {
  grammar,
  keyword,
  missing,
  parse,
  parseName,
  parseOptions,
  parseText,
  quote,
  splitAtCommas,
  SqlError,
  unknown,
  unparse,
} from './syntax.ts';
import { takeType, typeOfDuck } from './types.ts';

const exists = (path) => new SqlError('002002', '42710', `Object '${path.join('.')}' already exists.`);

/** Even with COLLATE '', a text column takes its table's or the account's default (frostlake, DefaultDdlCollation.java). */
function parseColumn(session, table, [name, ...nodes]) {
  const type = takeType(nodes);
  const [matched, required, written] = /^(NOT NULL)? ?(?:COLLATE ('[\w-]*'))?$/i.exec(unparse(nodes)) ?? [];
  if (matched === undefined) throw unknown(`the column definition ${unparse(nodes)}`);
  const inherited = table.defaultCollation ?? session.parameters.DEFAULT_DDL_COLLATION;
  const collation = (type.type === 'TEXT' && (written?.slice(1, -1) || inherited)) || undefined;
  const caseless = collation?.includes('-ci');
  const [stored] = parseName(name);
  const sql = `${quote(stored)} ${type.duck}${caseless ? ' COLLATE NOCASE' : ''}`;
  return {
    name: stored,
    type,
    required: Boolean(required),
    collation,
    sql,
  };
}

/** A column that a query only copies keeps its length, which DuckDB does not know. */
async function columnsOf(session, sql, copied = [], cast = new Map()) {
  const described = (await session.duck.runAndReadAll(`DESCRIBE ${sql}`)).getRowsJson();
  return described.map(([name, duck]) => {
    const type = typeOfDuck(duck);
    const same = copied.find((column) => column.name === name && column.type.duck === type.duck);
    return { name, type: same?.type ?? cast.get(name) ?? type, sql: `${quote(name)} ${duck}` };
  });
}

/** The types of the columns that a query gives as `CAST(… AS type) AS "name"`. */
function castsIn(sql) {
  const casts = [...sql.matchAll(/ AS (\w+\([\d,]+\))\) AS ("(?:[^"]|"")+")/g)];
  return new Map(casts.map(([, type, name]) => [parseName(name)[0], takeType(parse(type))]));
}

function setProperties(session, object, nodes) {
  const options = parseOptions(nodes, [
    'CHANGE_TRACKING',
    'DATA_RETENTION_TIME_IN_DAYS',
    'DEFAULT_DDL_COLLATION',
    'COMMENT',
  ]);
  if (options.CHANGE_TRACKING === 'TRUE') object.trackedSince ??= session.account.now();
  if (options.CHANGE_TRACKING === 'FALSE') object.trackedSince = undefined;
  object.retention = Number(options.DATA_RETENTION_TIME_IN_DAYS ?? object.retention);
  object.defaultCollation = options.DEFAULT_DDL_COLLATION ?? object.defaultCollation;
  object.comment = options.COMMENT ?? object.comment;
}

/** A temporary table takes no privilege but USAGE (user-guide/tables-temp-transient). */
function newObject(session, name, privilege) {
  const path = fullPath(session, name);
  const schema = enterSchema(session, path);
  demand(
    !privilege || owns(session, schema) || holds(session, privilege, 'SCHEMA', schema.path),
    'schema',
    schema.path,
  );
  return {
    path,
    createdBy: session.role,
    createdOn: session.account.tick(),
    retention: schema.retention,
    commits: [],
  } as any;
}

async function createTable(session, query, replace, temporary, ifAbsent, name, rest) {
  const { objects } = session.account;
  const table = newObject(session, name, temporary ? undefined : 'CREATE TABLE');
  const id = sqlName(table.path);
  if (objects.has(id) && ifAbsent) return;
  if (objects.has(id) && !replace) throw exists(table.path);
  if (objects.has(id)) findOwned(session, name);
  const nodes = parse(rest);
  const as = nodes.findIndex((node) => keyword(node) === 'AS');
  const rows = as >= 0 && compile(session, query, nodes.splice(as).slice(1));
  const parts = Array.isArray(nodes[0]) ? splitAtCommas(nodes.shift()) : undefined;
  while (keyword(parts?.at(-1)[0]) === 'FOREIGN') {
    const [, , own, , parent, theirs] = parts.pop();
    const [columns, referenced] = [own, theirs].map((list) =>
      splitAtCommas(list).flatMap(([key]) => parseName(key)),
    );
    (table.foreignKeys ??= []).push({ columns, parent: find(session, parent).path, referenced });
  }
  if (keyword(parts?.at(-1)[0]) === 'PRIMARY')
    table.primaryKey = splitAtCommas(parts.pop()[2]).flatMap(([key]) => parseName(key));
  setProperties(
    session,
    table,
    nodes.filter((node) => !/^(COPY|GRANTS)$/.test(keyword(node))),
  );
  table.columns =
    parts?.map((part) => parseColumn(session, table, part)) ??
    (await columnsOf(session, rows, objects.get(id)?.columns, castsIn(rest)));
  if (temporary) Object.assign(table, { owner: session, retention: 0 });

  const draft = sqlName([...table.path.slice(0, 2), `draft ${query.id}`]);
  await session.duck.run(
    `CREATE TABLE ${draft} (${table.columns.map(({ sql, required }) => sql + (required ? ' NOT NULL' : ''))})`,
  );
  if (rows) await session.duck.run(`INSERT INTO ${draft} ${rows}`);
  await session.duck.run(
    `DROP TABLE IF EXISTS ${id}; ALTER TABLE ${draft} RENAME TO ${quote(table.path[2])}`,
  );
  await recordCommit(session, table, table.createdOn);
  objects.set(id, table);
}

async function createView(session, query, replace, name, properties, sql) {
  const view = { ...newObject(session, name, 'CREATE VIEW'), query: sql };
  if (session.account.objects.has(sqlName(view.path)) && !replace) throw exists(view.path);
  if (session.account.objects.has(sqlName(view.path))) findOwned(session, name);
  setProperties(session, view, parse(properties ?? ''));
  const compiled = compile({ ...session, path: view.path }, query, sql);
  view.columns = await columnsOf(session, compiled);
  await session.duck.run(`CREATE OR REPLACE VIEW ${sqlName(view.path)} AS ${compiled}`);
  session.account.objects.set(sqlName(view.path), view);
}

/** History is read with today's columns, so its copies change too. */
async function alter(session, table, change) {
  const copies = table.retention > 0 ? table.commits.map(({ copy }) => copy) : [];
  for (const name of [sqlName(table.path), ...copies])
    await session.duck.run(`ALTER TABLE ${name} ${change}`);
}

function columnOf(table, name) {
  const column = table.columns.find((column) => column.name === parseName(name)[0]);
  if (!column) throw new SqlError('000904', '42000', `SQL compilation error: invalid identifier '${name}'`);
  return column;
}

async function retype(session, table, column, type) {
  const old = column.type;
  const longer = old.type === 'TEXT' && type.length >= old.length;
  if (type.type !== old.type || !(longer || (old.type === 'FIXED' && type.scale === old.scale))) {
    throw new SqlError(
      '002108',
      '22000',
      `SQL compilation error: cannot change column ${column.name} to that type`,
    );
  }
  await alter(session, table, `ALTER ${quote(column.name)} TYPE ${type.duck}`);
  column.type = type;
}

export async function drop(session, object) {
  session.account.objects.delete(sqlName(object.path));
  await session.duck.run(`DROP ${object.query ? 'VIEW' : 'TABLE'} ${sqlName(object.path)}`);
}

export async function createSchema({ account, duck, role }, path, retention) {
  await duck.run(
    `ATTACH IF NOT EXISTS ':memory:' AS ${quote(path[0])}; CREATE SCHEMA IF NOT EXISTS ${sqlName(path)}`,
  );
  if (!account.schemas.has(sqlName(path)))
    account.schemas.set(sqlName(path), { path, retention, createdBy: role });
}

/** DDL: each pattern, and what to do with its groups. */
export const definitions: [RegExp, (session, query, ...groups) => unknown][] = [
  [grammar('CREATE (OR REPLACE )?(TEMPORARY )?TABLE (IF NOT EXISTS )?(<NAME>)(.*)'), createTable],
  [
    grammar('CREATE (OR REPLACE )?VIEW (<NAME>) (?:COPY GRANTS )?(CHANGE_TRACKING = TRUE )?AS (.*)'),
    createView,
  ],
  [
    grammar('CREATE SCHEMA (?:IF NOT EXISTS )?(<NAME>)'),
    (session, _, name) => {
      const path = fullPath(session, name, 2);
      const { retention } = session.account.schemas.get(sqlName([path[0], 'PUBLIC'])) ?? {};
      if (retention === undefined || !holds(session, 'USAGE', 'DATABASE', [path[0]]))
        throw missing(path[0], 'Database');
      demand(holds(session, 'CREATE SCHEMA', 'DATABASE', [path[0]]), 'database', [path[0]]);
      return createSchema(session, path, retention);
    },
  ],
  [
    grammar('DROP SCHEMA IF EXISTS (<NAME>)'),
    async (session, _, name) => {
      const id = sqlName(fullPath(session, name, 2));
      const { schemas, objects } = session.account;
      if (schemas.has(id)) demand(owns(session, schemas.get(id)), 'schema', schemas.get(id).path);
      for (const key of objects.keys()) if (key.startsWith(`${id}.`)) objects.delete(key);
      schemas.delete(id);
      await session.duck.run(`DROP SCHEMA IF EXISTS ${id} CASCADE`);
    },
  ],
  [
    grammar('DROP (?:TABLE|VIEW) (IF EXISTS )?(<NAME>)'),
    (session, _, ifExists, name) =>
      ifExists && !session.account.objects.has(sqlName(fullPath(session, name)))
        ? undefined
        : drop(session, findOwned(session, name)),
  ],
  [
    grammar('ALTER (?:TABLE|VIEW) (<NAME>) SET (.*?);?'),
    (session, _, name, options) => setProperties(session, findOwned(session, name), parse(options)),
  ],
  [
    grammar('COMMENT ON (?:TABLE|VIEW) (<NAME>) IS (<TEXT>)'),
    (session, _, name, text) => void (findOwned(session, name).comment = parseText(text)),
  ],
  [
    grammar('ALTER TABLE (<NAME>) ADD COLUMN (.*)'),
    async (session, _, name, definition) => {
      const table = findOwned(session, name);
      const column = parseColumn(session, table, parse(definition));
      await alter(session, table, `ADD COLUMN ${column.sql}`);
      table.columns.push(column);
    },
  ],
  [
    grammar('ALTER TABLE (<NAME>) RENAME COLUMN (<NAME>) TO (<NAME>)'),
    async (session, _, name, from, to) => {
      const table = findOwned(session, name);
      const column = columnOf(table, from);
      const [renamed] = parseName(to);
      await alter(session, table, `RENAME COLUMN ${quote(column.name)} TO ${quote(renamed)}`);
      column.name = renamed;
    },
  ],
  [
    grammar('ALTER TABLE (<NAME>) DROP COLUMN (<NAME>)'),
    async (session, _, name, columnName) => {
      const table = findOwned(session, name);
      const column = columnOf(table, columnName);
      await alter(session, table, `DROP COLUMN ${quote(column.name)}`);
      table.columns.splice(table.columns.indexOf(column), 1);
    },
  ],
  [
    grammar('ALTER TABLE (<NAME>) ALTER COLUMN (<NAME>) (?:DROP NOT NULL|SET DATA TYPE (.*))'),
    async (session, _, name, columnName, type) => {
      const table = findOwned(session, name);
      const column = columnOf(table, columnName);
      if (type) return retype(session, table, column, takeType(parse(type)));
      await alter(session, table, `ALTER ${quote(column.name)} DROP NOT NULL`);
      column.required = false;
    },
  ],
];
