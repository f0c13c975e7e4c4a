import type { Job } from './job.ts';
import { bigQueryToParquet } from './jobs/bigquery-to-parquet.ts';
import { diffOfTable, diffOfView, fewTracked, firstSync, manyTracked } from './jobs/by-key.ts';
import { catalog } from './jobs/catalog.ts';
import { destinationsPage } from './jobs/destinations-page.ts';
import { duckdbToParquet } from './jobs/duckdb-to-parquet.ts';
import { fewInLake, fewInLargeLake, firstLake, manyInLake } from './jobs/lake.ts';
import { longLog } from './jobs/long-log.ts';
import { hundredTables, idleTick } from './jobs/many-tables.ts';
import { masked } from './jobs/masked.ts';
import { merge } from './jobs/merge.ts';
import { peer } from './jobs/peer.ts';
import { postgresToParquet } from './jobs/postgres-to-parquet.ts';
import { postgresToS3 } from './jobs/postgres-to-s3.ts';
import { postgresToText } from './jobs/postgres-to-text.ts';
import { read } from './jobs/read.ts';
import { erase } from './jobs/erase.ts';
import { fewToRecipients, recipients } from './jobs/recipients.ts';
import { shred } from './jobs/shred.ts';
import { smallSync } from './jobs/small-sync.ts';
import { snowflakeToParquet } from './jobs/snowflake-to-parquet.ts';
import { startUp } from './jobs/start-up.ts';
import { fewOfTenants, firstToTenants, idleTenants } from './jobs/tenants.ts';
import { tenTimes } from './jobs/ten-times.ts';
import { threeWorkers } from './jobs/three-workers.ts';
import { firstLoad, fullAgain, postgresToPostgres, verifying } from './jobs/whole-table.ts';

/** Every job, by the name that the command line takes. */
export const jobs: Readonly<Record<string, Job>> = {
  parquet: postgresToParquet('orders'),
  csv: postgresToText('csv', 3.8),
  json: postgresToText('json', 4.8),
  s3: postgresToS3,
  duckdb: duckdbToParquet,
  bigquery: bigQueryToParquet,
  snowflake: snowflakeToParquet,
  wide: postgresToParquet('wide'),
  documents: postgresToParquet('documents'),
  sparse: postgresToParquet('sparse'),
  skewed: postgresToParquet('skewed'),
  view: postgresToParquet('joined'),
  adbc: peer('adbc'),
  dlt: peer('dlt'),
  'dlt-adbc': peer('dlt-adbc'),
  'three-workers': threeWorkers,
  'full-again': fullAgain(false),
  'full-again-postgres': fullAgain(true),
  'first-postgres': postgresToPostgres,
  'first-duckdb': firstLoad,
  verify: verifying(false),
  'verify-postgres': verifying(true),
  'nothing-new': smallSync(0, 3),
  'few-new': smallSync(1000, 8),
  'ten-times': tenTimes,
  'diff-first': firstSync('diff'),
  diff: diffOfTable,
  'diff-view': diffOfView,
  'tracking-first': firstSync('change-tracking'),
  'tracking-few': fewTracked(1),
  'tracking-ten-times': fewTracked(10),
  'tracking-many': manyTracked,
  'idle-tick': idleTick,
  'hundred-tables': hundredTables,
  'long-log': longLog,
  read,
  'cold-sync': startUp('sync'),
  status: startUp('status'),
  help: startUp('--help'),
  'merge-duckdb-1': merge('DuckDB', 'type1'),
  'merge-duckdb-2': merge('DuckDB', 'type2'),
  'merge-postgres-1': merge('Postgres', 'type1'),
  'merge-postgres-2': merge('Postgres', 'type2'),
  'lake-first': firstLake,
  'lake-few': fewInLake,
  'lake-ten-times': fewInLargeLake,
  'lake-many': manyInLake,
  shred,
  recipients,
  'recipients-few': fewToRecipients,
  masked,
  erase,
  'tenants-first': firstToTenants,
  'tenants-few': fewOfTenants,
  'tenants-idle': idleTenants,
  catalog,
  'destinations-page': destinationsPage,
};
