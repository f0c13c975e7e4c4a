// Reads a lake table as its two formats say, with none of Luge's code for them. The real readers are in test/readers.
import avro from 'avsc';
import { Readable } from 'node:stream';
import { Engine } from '../../src/engine/engine.ts';
import { withJob } from '../../src/engine/scratch.ts';
import { fileList, identifier } from '../../src/engine/sql.ts';

const padded = (version) => String(version).padStart(20, '0');

/** `root` is the table's folder as a `StorePath`, which only fetches. Versions are Delta's. */
export function lakeReader(root) {
  const get = async (path) => {
    const bytes = await root.store.get(root.at(path).path);
    if (!bytes) throw new Error(`${root.at(path).url} is missing.`);
    return Buffer.from(bytes);
  };
  const query = (paths, sql): Promise<any[]> =>
    withJob({}, async (job) => {
      const files = await Promise.all(paths.map((path) => root.at(path).download(job)));
      return Engine.use(job, (engine) =>
        engine.all(sql(`read_parquet(${fileList(files)}, union_by_name = true)`)),
      );
    });
  const within = (url) => /(data\/\d+|metadata)\/[^/]+$/.exec(url)[0];
  const records = async (url): Promise<any[]> =>
    Readable.from([await get(within(url))])
      .pipe(new avro.streams.BlockDecoder())
      .toArray();

  async function logged(ending) {
    const names = (await root.at('_delta_log').list()).map(({ path }) => path);
    return names.filter((name) => name.endsWith(ending)).map((name) => Number(name.slice(0, 20)));
  }

  /** Undefined where there is no table. */
  async function delta(version?) {
    version ??= (await logged('.json')).at(-1);
    if (version === undefined) return undefined;
    const start = (await logged('.checkpoint.parquet')).findLast((each) => each <= version);
    const checkpoint = `_delta_log/${padded(start)}.checkpoint.parquet`;
    const actions = start === undefined ? [] : await query([checkpoint], (file) => `FROM ${file}`);
    for (let next = (start ?? -1) + 1; next <= version; next++) {
      const lines = String(await get(`_delta_log/${padded(next)}.json`))
        .trim()
        .split('\n');
      actions.push(...lines.map((line) => JSON.parse(line)));
    }
    const files = new Set<string>();
    for (const { add, remove } of actions) {
      if (add) files.add(add.path);
      if (remove) files.delete(remove.path);
    }
    const { fields } = JSON.parse(actions.findLast(({ metaData }) => metaData).metaData.schemaString);
    return { version, fields, files: [...files].sort() };
  }

  async function iceberg(version?) {
    const hint = await root.store.get(root.at('metadata/version-hint.text').path);
    if (!hint) return undefined;
    version ??= Number(Buffer.from(hint)) - 1;
    const metadata = JSON.parse(String(await get(`metadata/v${version + 1}.metadata.json`)));
    const snapshot = metadata.snapshots.find(
      (each) => each['snapshot-id'] === metadata['current-snapshot-id'],
    );
    const manifests = await records(snapshot['manifest-list']);
    const entries = (await Promise.all(manifests.map(({ manifest_path }) => records(manifest_path)))).flat();
    const { fields } = metadata.schemas.find((each) => each['schema-id'] === metadata['current-schema-id']);
    const files = entries
      .filter(({ status }) => status !== 2)
      .map(({ data_file }) => within(data_file.file_path));
    return { version, fields, files: files.sort() };
  }

  return {
    delta,
    iceberg,
    versions: () => logged('.json'),

    /** Of what `delta` or `iceberg` gave, with each value as DuckDB's text. */
    async rows({ fields, files }) {
      if (files.length === 0) return [];
      const names = fields.map(({ name }) => identifier(name));
      const absent = `SELECT ${names.map((name) => `NULL AS ${name}`).join()} WHERE false`;
      const values = names.map((name) => `${name}::VARCHAR AS ${name}`).join();
      return query(files, (found) => `SELECT ${values} FROM (FROM ${found} UNION ALL BY NAME ${absent})`);
    },
  };
}
