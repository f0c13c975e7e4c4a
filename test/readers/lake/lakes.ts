import { afterAll, beforeAll } from '@jest/globals';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { literal } from '../../../src/engine/sql.ts';
import { startMinio } from '../../support/minio.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';
import { testShare } from '../../support/test-share.ts';
import { withUpkeep } from '../../verify/upkeep.ts';

export const stores = ['a folder', 'MinIO'];

/** Starts MinIO for the test file. The result shares a source's table "t" with the lake destination "globex". */
export function useLakes(readers) {
  let minio;
  beforeAll(async () => (minio = await startMinio()));
  afterAll(() => minio.stop());

  return async (store, source, table, { destination = {}, ...share }: any = {}) => {
    const folder = temporaryFolder();
    const s3 = store === 'MinIO' ? await minio.createBucket() : undefined;
    const globex = { connection: 'inbox', prefix: 'lake', format: { type: 'lake' }, ...destination };
    const acme = withUpkeep(
      testShare(
        { source: source.connection, inbox: s3 ?? { type: 'local', path: folder } },
        { tables: { t: table }, destinations: { globex }, ...share },
      ),
    );
    let copies = 0;

    return {
      acme,
      table: { location: `${s3 ? `s3://${s3.bucket}` : folder}/lake/${globex.tables?.t.as ?? 't'}`, s3 },
      /** Lets every version but the latest expire. */
      async expire() {
        acme.configure({ destinations: { globex: { ...globex, keepHistory: '1s' } } });
        await setTimeout(1200);
        await acme.follow('globex');
        acme.configure({ destinations: { globex } });
      },
      /** Takes a change from the source to the lake. */
      async deliver(change?) {
        if (change) await source.query(change);
        await acme.sync();
        return acme.follow('globex');
      },
      /** What readers get wrong of the source's rows, unfiltered and through every filter on their values. */
      async faults(query = 'FROM t', options = {}) {
        return (await readers.compare(this.table, await this.copyOf(query), options)).faults;
      },
      /** Has a DuckDB source write the rows of a query to a file, which is what readers are held to. */
      async copyOf(query) {
        const file = join(folder, `source-${++copies}.parquet`);
        await source.query(`COPY (${query}) TO ${literal(file)}`);
        return file;
      },
    };
  };
}
