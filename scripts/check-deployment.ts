// Checks docker-compose.yml and the GitHub workflow with their makers' own tools. It needs no Docker engine.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { program } from '../test/support/programs.ts';

const secrets = {
  STACK_PASSWORD: 'unused',
  LUGE_MASK_SECRET: 'unused',
  LUGE_CREDENTIALS_KEY: 'unused',
  LUGE_CONSOLE_TOKEN: 'unused',
};
const compose = await program('docker-compose', 'docker-compose');
const options = { env: { ...process.env, ...secrets }, encoding: 'utf8' } as const;
const { services } = JSON.parse(execFileSync(compose, ['config', '--format', 'json'], options));
for (const [name, { ports = [], volumes = [] }] of Object.entries(services)) {
  for (const port of ports) assert.equal(port.host_ip, '127.0.0.1', `${name} publishes a port off loopback.`);
  for (const { type, source } of volumes)
    assert(type !== 'bind' || existsSync(source), `${name} mounts ${source}, which is missing.`);
}
assert(!services.worker.ports && !services.worker.container_name, 'The worker could not be scaled.');

execFileSync(await program('actionlint', 'actionlint'), ['.github/workflows/ci.yml'], { stdio: 'inherit' });
console.log('docker-compose.yml and the GitHub workflow are valid.');
