#!/usr/bin/env node
// DuckDB's queries, compression and file access share Node's thread pool, which is sized when first used.
process.env.UV_THREADPOOL_SIZE ??= '64';
// Buffers count toward the heap's limit. Kept tight, that makes V8 collect the whole heap at every few megabytes of rows.
require('node:v8').setFlagsFromString('--heap-growing-percent=200');
// For the libraries that are not bundled, from Node 22 on.
process.getBuiltinModule('node:module').enableCompileCache?.();
require('./code-cache.cjs').requireCached(require.resolve('../dist/cli/main.cjs'));
