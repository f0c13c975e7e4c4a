import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Engine } from '../../src/engine/engine.ts';
import { withJob } from '../../src/engine/scratch.ts';
import { fileList } from '../../src/engine/sql.ts';
import { filesUnder } from './test-share.ts';

/** Every byte under a folder, with its paths. Parquet is there both raw and decoded, statistics included, whatever its name. */
export async function everythingIn(root) {
  const files = filesUnder(root).map((path) => ({
    path: join(root, path),
    bytes: readFileSync(join(root, path)),
  }));
  const texts = files.map(({ bytes }) =>
    bytes[0] === 0x1f && bytes[1] === 0x8b ? gunzipSync(bytes) : bytes,
  );
  const decoded = await withJob({}, (job) =>
    Engine.use(job, async (engine) => {
      const all = [];
      for (const { path } of files.filter(({ bytes }) => bytes.subarray(0, 4).toString() === 'PAR1'))
        all.push(
          await engine.all(`SELECT r::VARCHAR FROM read_parquet(${fileList([path])}) AS r
            UNION ALL SELECT m::VARCHAR FROM parquet_metadata(${fileList([path])}) AS m`),
        );
      return all;
    }),
  );
  return [...files.map(({ path }) => path), ...texts, JSON.stringify(decoded)].join('\n');
}
