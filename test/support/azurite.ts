import { BlobServiceClient, StorageSharedKeyCredential } from '@azure/storage-blob';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { eventually } from './eventually.ts';
import { sparePort } from './spare-port.ts';

const account = 'lugetest';
const accountKey = Buffer.from('test-only-azurite-key').toString('base64');

/** Starts Azurite's blob service on a free loopback port. */
export async function startAzurite() {
  const folder = mkdtempSync(join(tmpdir(), 'luge-azurite-'));
  const port = await sparePort();
  const flags = `--blobHost 127.0.0.1 --blobPort ${port} --silent --disableTelemetry`.split(' ');
  const server = spawn(process.execPath, [resolve('node_modules/azurite/dist/src/blob/main.js'), ...flags], {
    cwd: folder,
    stdio: 'ignore',
    env: { AZURITE_ACCOUNTS: `${account}:${accountKey}` },
  });
  const exited = once(server, 'exit');

  const endpoint = `http://127.0.0.1:${port}/${account}`;
  const client = new BlobServiceClient(endpoint, new StorageSharedKeyCredential(account, accountKey));
  await eventually(async () => (await fetch(endpoint)).arrayBuffer());
  let containers = 0;

  return {
    endpoint,
    connectionString: `DefaultEndpointsProtocol=http;AccountName=${account};AccountKey=${accountKey};BlobEndpoint=${endpoint}`,
    /** The account's own client, to look at a container without going through Luge. */
    client,
    /** A new, empty container, as the settings of a connection. */
    async createContainer(container = `container-${++containers}`) {
      await client.createContainer(container);
      return { type: 'azure' as const, container, account, accountKey, endpoint };
    },
    async stop() {
      server.kill('SIGKILL');
      await exited;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
