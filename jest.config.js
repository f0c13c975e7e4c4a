import { availableParallelism } from 'node:os';

export default {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2023', parser: { syntax: 'typescript' } } }] },
  setupFiles: ['<rootDir>/test/support/loopback-only.ts'],
  testTimeout: 240_000,
  // One more than the cores, as many tests wait on a server or a timer.
  maxWorkers: Math.min(availableParallelism() + 1, 6),
  workerIdleMemoryLimit: '1GB',
};
