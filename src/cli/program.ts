import { Command, Option } from 'commander';
import { engineNames } from '../destinations/lake/ddl/engine-names.ts';
import { version } from './version.ts';

/** A command's code is imported only when it runs, so that each starts as fast as it can. */
function lazily<Arguments extends unknown[]>(
  load: () => Promise<(...args: Arguments) => Promise<void>>,
): (...args: unknown[]) => Promise<void> {
  return async (...args) => {
    const command = args.at(-1) as Command;
    await (
      await load()
    )(...([...args.slice(0, -2), command.optsWithGlobals()] as Arguments));
  };
}

const list = (value: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...value.split(',').map((name) => name.trim()),
];

const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

const skipQuestion = ['-y, --yes', 'with --purge: do not ask first'] as const;

const sharingHelp = {
  host: "the sharing server's address; any but loopback needs its public URL",
  port: "the sharing server's port; by default 5844",
  url: 'where recipients find the sharing server; LUGE_SHARING_URL by default',
};

export function createProgram(): Command {
  const program = new Command('luge')
    .description('Keeps copies of warehouse tables current, as versioned files and as tables with history.')
    .version(version)
    .option('-c, --config <file>', 'the config file', 'luge.yaml')
    .configureHelp({ showGlobalOptions: true })
    .exitOverride();
  const reporting = (usage: string, description: string): Command =>
    program.command(usage).description(description).option('--json', 'print JSON');
  const targeting = (usage: string, description: string): Command =>
    reporting(usage, description).option('-d, --destination <name>', 'only this destination');
  const serving = (usage: string, description: string): Command =>
    program
      .command(usage)
      .description(description)
      .option('--host <address>', "the console's address; any but loopback needs LUGE_CONSOLE_TOKEN")
      .option('--port <number>', "the console's port; by default 5843, or a free one", Number)
      .option('--public-url <url>', 'where browsers find the console, behind a proxy');
  const force = ['--force', 'overwrite settings that were edited elsewhere'] as const;

  program
    .command('demo')
    .description('share a sample shop whose data keeps changing')
    .option('--for <duration>', 'stop by itself after this long, such as 30s')
    .action(lazily(async () => (await import('./commands/demo.ts')).demo));
  program
    .command('init [source]')
    .description('write a starter file from a Postgres URL, a DuckDB file, or a connection in the file')
    .option('--update', "add the source's new tables to the file's shares, or to the one that is named")
    .option('--lake', 'also deliver each table as Delta Lake and Iceberg')
    .option(
      '--tenant-column <name>',
      "the column that says which customer's a row is; child tables follow foreign keys",
    )
    .action(lazily(async () => (await import('./commands/init.ts')).init));
  reporting('check [share]', 'test every connection and table setting')
    .option('--deep', 'prove each database with sample tables of every type, which are then removed')
    .option('--schema <name>', 'with --deep: where to make them')
    .option('--connection <name>', 'with --deep: only this database')
    .action(lazily(async () => (await import('./commands/check.ts')).check));
  reporting(
    'preview <share>',
    'show the tables, columns and rows that a destination would get, and send nothing',
  )
    .requiredOption('-d, --destination <name>', 'whose')
    .option('--rows <count>', 'how many rows of each table to show', Number, 5)
    .action(lazily(async () => (await import('./commands/preview.ts')).preview));
  serving('up', 'apply the file, and run Temporal, a worker and the console')
    .option(...force)
    .option('--sharing', 'also serve Delta Sharing; each option below implies it')
    .option('--sharing-host <address>', sharingHelp.host)
    .option('--sharing-port <number>', sharingHelp.port, Number)
    .option('--sharing-url <url>', sharingHelp.url)
    .action(lazily(async () => (await import('./commands/up.ts')).up));
  program
    .command('worker')
    .description('run a worker alone')
    .action(lazily(async () => (await import('./commands/up.ts')).worker));
  serving('console', 'serve the console alone').action(
    lazily(async () => (await import('./commands/console.ts')).serveConsole),
  );
  reporting('apply', 'show, then make, the changes that the file asks for')
    .option('--dry-run', 'only show them')
    .option(...force)
    .action(lazily(async () => (await import('./commands/apply.ts')).apply));
  reporting('export [share]', 'print the running shares as YAML').action(
    lazily(async () => (await import('./commands/export.ts')).exportShares),
  );
  targeting('sync [target]', 'apply the file, sync a share or share/table now, and wait')
    .option(...force)
    .action(lazily(async () => (await import('./commands/sync.ts')).sync));
  targeting('backfill <target>', 'deliver a share or share/table afresh, as a new version')
    .option('--purge', 'with --destination: then delete its earlier versions and history')
    .option(...skipQuestion)
    .option(...force)
    .action(lazily(async () => (await import('./commands/sync.ts')).backfill));
  reporting('accept <target>', 'let through the removal that maxRemoved holds for a share/table, and wait')
    .option(...force)
    .action(lazily(async () => (await import('./commands/accept.ts')).accept));
  targeting('verify [root] [table]', "check a delivery folder's files, or with --share, every copy's rows")
    .option(
      '--share <target>',
      'compare the source, the folder and each destination of a share or share/table',
    )
    .option('--repair', 'with --share: deliver what differs')
    .option(...force)
    .action(lazily(async () => (await import('./commands/verify.ts')).verify));
  targeting(
    'compact <target>',
    'write the latest state of a share or share/table as a new version, from the files',
  )
    .option(...force)
    .action(lazily(async () => (await import('./commands/sync.ts')).compact));
  reporting(
    'erase <target>',
    'remove rows that the source has deleted from every version, history and destination',
  )
    .option(
      '--key <column=value>',
      'of a share/table; repeat it for more keys, or for more columns of one',
      repeated,
    )
    .option('--keys <file>', "many keys, as CSV with the columns' names in its first line")
    .option('--tenant <tenant>', 'all of one tenant, in every table of a share')
    .option('-y, --yes', 'do not ask')
    .option(...force)
    .action(lazily(async () => (await import('./commands/erase/erase.ts')).erase));
  targeting('status [target]', 'show how shares, tables and destinations stand')
    .option('--only <reason>', 'only those that are not-up-to-date, or failed, paused, diverted and so on')
    .option('--search <text>', 'only shares whose name has this text; with a target, its destinations')
    .option('--limit <number>', 'the most shares to list; with a target, the most destinations')
    .option('--cursor <cursor>', 'go on from the page before')
    .action(lazily(async () => (await import('./commands/status.ts')).status));
  targeting('pause <target>', 'stop work on a share or share/table').action(
    lazily(async () => (await import('./commands/control.ts')).pause),
  );
  targeting('resume <target>', 'go on after a pause').action(
    lazily(async () => (await import('./commands/control.ts')).resume),
  );
  targeting('remove <share>', 'end a share, or remove a destination; no data is deleted without --purge')
    .option('--purge', 'with --destination: delete what was delivered there')
    .option(...skipQuestion)
    .action(lazily(async () => (await import('./commands/control.ts')).remove));
  program
    .command('read <root> <table>')
    .description('rebuild a table from a delivery folder; needs no config file')
    .option('--at <time>', 'as it stood at this time; UTC unless it has an offset')
    .addOption(
      new Option('--format <format>', "by default table, or what --output's name says").choices([
        'table',
        'csv',
        'json',
        'parquet',
      ]),
    )
    .option('--json', 'the same as --format json')
    .option('-o, --output <file>', 'write to a file')
    .addOption(
      new Option('--types <types>', 'for Parquet; portable by default').choices(['portable', 'native']),
    )
    .option('--key <columns>', 'for a folder with no log: the columns that identify a row', list)
    .option('--cursor <columns>', 'for a folder with no log: the columns that say which row is newer', list)
    .addOption(
      new Option('--escape <escape>', 'for a folder with no log: how its CSV escapes quotes').choices([
        'quote',
        'backslash',
      ]),
    )
    .action(lazily(async () => (await import('./commands/read.ts')).read));
  program
    .command('ddl <root>')
    .description("print the SQL that opens a lake's tables in a query engine; needs no config file")
    .addOption(new Option('--for <engine>', 'the engine').choices(engineNames).makeOptionMandatory())
    .option('--schema <name>', "the schema to make them in; by default luge_ and the root's last name")
    .option('--connection <id>', 'for BigQuery: the connection that reads the bucket, as PROJECT.REGION.NAME')
    .action(lazily(async () => (await import('./commands/ddl.ts')).ddl));
  const recovery = program
    .command('recovery')
    .description('list and fold the tables of rows that did not fit');
  const recovering = (usage: string, description: string): Command =>
    recovery
      .command(usage)
      .description(description)
      .option('--json', 'print JSON')
      .option('-d, --destination <name>', 'only this destination');
  recovering('list [target]', 'show every recovery table, with its rows and reasons').action(
    lazily(async () => (await import('./commands/recovery.ts')).list),
  );
  recovering('fold <target>', "bring a share/table's recovery tables back into it")
    .option(
      '--cast <column[=sql]>',
      "convert a delivered column to the main table's type; may be repeated",
      repeated,
    )
    .option('--retype <columns>', "give the main table's columns their delivered types", list)
    .option('--dry-run', 'only check, and show what would be done')
    .action(lazily(async () => (await import('./commands/recovery.ts')).fold));
  addDestinationCommands(program.command('destination').description("manage a running share's destinations"));
  addSchemaCommands(program.command('schemas').description('work with Iglu schemas and their tables'));
  addSharingCommands(program.command('sharing').description('serve lake destinations by Delta Sharing'));
  return program;
}

function addDestinationCommands(destination: Command): void {
  const commands = (): Promise<typeof import('./commands/destination/commands.ts')> =>
    import('./commands/destination/commands.ts');
  const reporting = (usage: string, description: string): Command =>
    destination.command(usage).description(description).option('--json', 'print JSON');
  const setting = (usage: string, description: string): Command =>
    reporting(usage, description)
      .option('-f, --file <file>', 'settings and credentials as YAML or JSON; - for standard input')
      .option('--connection <name>', 'a connection in the config file')
      .option('--tenant <value>', 'whose rows it gets; may be repeated', repeated)
      .option('--all-tenants', "it gets every tenant's rows")
      .option('--prefix <path>', 'its folder in a store')
      .option('--schema <name>', 'its schema in a database')
      .option('--where <sql>', 'a condition on every row')
      .option('--format <type>', 'for a store: parquet, csv, json or lake');
  setting('add <share> [name]', 'test and add a destination, or all that --file has by name').action(
    lazily(async () => (await commands()).add),
  );
  setting('update <share> <name>', 'change the settings or credentials that are given')
    .option('--unset <settings>', 'take these settings out', list)
    .action(lazily(async () => (await commands()).update));
  reporting('list <share>', "show a page of destinations, the config file's too")
    .option('--search <text>', 'part of a name, or a whole tenant')
    .option('--after <name>', 'start after this name')
    .option('--limit <number>', 'how many; 100 by default')
    .action(lazily(async () => (await commands()).list));
  reporting(
    'remove <share> <name>',
    'remove a destination and its credentials; no data is deleted without --purge',
  )
    .option('--purge', 'delete what was delivered there')
    .option(...skipQuestion)
    .action(lazily(async () => (await commands()).remove));
  reporting('external-id <share> <name>', "print the id that a recipient's AWS role must require").action(
    lazily(async () => (await commands()).externalId),
  );
  reporting('rekey <share>', 'encrypt all stored credentials with the first key').action(
    lazily(async () => (await commands()).rekey),
  );
}

function addSharingCommands(sharing: Command): void {
  const destination = '-d, --destination <name>';
  sharing
    .command('profile <share>')
    .description("make a token for a lake destination, and print the recipient's profile file")
    .requiredOption(destination, 'the destination whose tables it reads')
    .option('--expires <duration>', 'how long the token lasts', '90d')
    .option('--public-url <url>', sharingHelp.url)
    .action(lazily(async () => (await import('./commands/sharing/tokens.ts')).profile));
  sharing
    .command('tokens <share>')
    .description("list a share's tokens")
    .option('--json', 'print JSON')
    .option(destination, "only this destination's")
    .action(lazily(async () => (await import('./commands/sharing/tokens.ts')).list));
  sharing
    .command('revoke <share> [id]')
    .description("end one token at once, or all of a destination's")
    .option('--json', 'print JSON')
    .option(destination, "all of this destination's")
    .action(lazily(async () => (await import('./commands/sharing/tokens.ts')).revoke));
  sharing
    .command('serve')
    .description('run the sharing server alone; needs no Temporal')
    .option('--host <address>', sharingHelp.host)
    .option('--port <number>', sharingHelp.port, Number)
    .option('--public-url <url>', sharingHelp.url)
    .action(lazily(async () => (await import('./commands/sharing/serve.ts')).serve));
}

function addSchemaCommands(schemas: Command): void {
  const reporting = (usage: string, description: string): Command =>
    schemas.command(usage).description(description).option('--json', 'print JSON');
  reporting(
    'pull <output> <url> [key]',
    "copy an Iglu Server's schemas to a folder; the key may be in IGLU_API_KEY",
  ).action(lazily(async () => (await import('./commands/schemas/pull.ts')).pull));
  reporting(
    'generate <input> [output]',
    'write the DDL for a folder of schemas, and name the breaking versions',
  )
    .option('--dialect <type>', 'the type of database', 'redshift')
    .option('--dbschema <name>', "the database's schema", 'atomic')
    .option('--force', 'overwrite files that differ')
    .option('--strict', 'exit with 1 on a breaking change')
    .action(lazily(async () => (await import('./commands/schemas/generate.ts')).generate));
  reporting(
    'table-check [target]',
    'compare shredded tables with their schemas; by default, all that the file has',
  )
    .option('-d, --destination <name>', 'only this destination')
    .option('--schema <key>', "only this Iglu schema's family")
    .option('--registry <registry>', 'the schemas: a folder, a URL or a connection')
    .option('--server <url>', 'the schemas: an Iglu Server')
    .option('--apikey <key>', "that server's key; IGLU_API_KEY by default")
    .addOption(
      new Option('--resolver <file>', "the schemas: the Iglu Servers in a resolver's JSON file").conflicts([
        'server',
        'registry',
      ]),
    )
    .option('--connection <name>', 'the database: a connection in the file')
    .option('--dbschema <name>', "the database's schema")
    .option('--host <host>', 'the database: a Postgres server')
    .option('--port <port>', 'its port')
    .option('--dbname <name>', 'its database; PGDATABASE by default')
    .option('--username <name>', 'its user; PGUSER by default')
    .option('--password <password>', "that user's password; PGPASSWORD by default")
    .action(lazily(async () => (await import('./commands/schemas/table-check.ts')).tableCheck));
}
