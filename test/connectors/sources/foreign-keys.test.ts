import { expect, test } from '@jest/globals';
import { checkAllTables } from '../../../src/discovery/check-starter-tables.ts';
import { sharedDataset, useBigQuery } from '../bigquery/dataset.ts';
import { sharedTable, useSnowflake } from '../snowflake/account.ts';

const snowflake = useSnowflake();
const bigQuery = useBigQuery();

async function settingsOf({ connections }, name) {
  const tables = await checkAllTables(connections, {
    name: 'acme',
    source: 'source',
    store: 'out',
    tenantColumn: 'tenant_id',
  });
  return tables.find((table) => table.name === name).settings;
}

test("init follows Snowflake's declared keys, and prefers one that is NOT NULL", async () => {
  const share = await sharedTable(
    snowflake,
    [
      'CREATE TABLE users (id INT, tenant_id INT, PRIMARY KEY (id))',
      'CREATE TABLE orders (shop INT, id INT, tenant_id INT, PRIMARY KEY (shop, id))',
      `CREATE TABLE t (author INT, s INT NOT NULL, o INT NOT NULL,
        FOREIGN KEY (s, o) REFERENCES orders (shop, id), FOREIGN KEY (author) REFERENCES users (id))`,
    ],
    {},
  );
  expect(await settingsOf(share, 'T')).toEqual({ tenantVia: { S: 'ORDERS.SHOP', O: 'ORDERS.ID' } });
});

test("init follows BigQuery's declared keys, and prefers one that is NOT NULL", async () => {
  const share = await sharedDataset(bigQuery, 'CREATE TABLE t (author INT64, o INT64 NOT NULL)');
  for (const name of ['users', 'orders'])
    await share.query(`CREATE TABLE ${name} (id INT64, tenant_id INT64)`);
  const key = (referencingColumn, tableId) => ({
    referencedTable: { projectId: share.source.project, datasetId: share.source.dataset, tableId },
    columnReferences: [{ referencingColumn, referencedColumn: 'id' }],
  });
  share.stored().tableConstraints = { foreignKeys: [key('author', 'users'), key('o', 'orders')] };
  expect(await settingsOf(share, 't')).toEqual({ tenantVia: { o: 'orders.id' } });
});
