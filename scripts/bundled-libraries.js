// Which libraries the build puts into dist/, and what they need to run there.
// Node loads a few large modules much sooner than many small ones, and most commands wait for these.
import { createRequire, isBuiltin } from 'node:module';
import { dirname, isAbsolute, join, relative } from 'node:path';

const bundled = [
  '@duckdb/node-api',
  ...['activity', 'client', 'common', 'envconfig', 'worker', 'workflow'].map((name) => `@temporalio/${name}`),
  'commander',
  'croner',
  'fastest-levenshtein',
  'proper-lockfile',
  'yaml',
  'zod',
];

/** What they import is bundled with them, but for binaries, whose packages are Luge's dependencies too. */
const binaries = /^(@duckdb\/node-bindings|source-map)$|\.node$/;
/** Temporal's own bundler, and what only a gRPC server loads. */
const unreached = /\/bundler\.js$|^@grpc\/proto-loader$/;

export function isExternal(id, importer) {
  if (importer && relative('.', importer).includes('node_modules'))
    return isBuiltin(id) || binaries.test(id) || unreached.test(id);
  const isPackage = importer !== undefined && /^[@\w]/.test(id) && !isAbsolute(id);
  return isPackage && !bundled.some((name) => `${id}/`.startsWith(`${name}/`));
}

const worker = dirname(createRequire(import.meta.url).resolve('@temporalio/worker'));

/** What `bin/workflow-thread.cjs` runs. */
export const libraryEntries = {
  'worker/workflow-thread': join(worker, 'workflow/workflow-worker-thread.js'),
};

/** By file of `@temporalio/`. Most name a file beside their own, which is not beside them in dist/. */
const rewrites = {
  'worker/lib/workflow/threaded-vm.js': ["'./workflow-worker-thread'", "'../../bin/workflow-thread.cjs'"],
  'worker/lib/worker.js': ["[require.resolve('./workflow-log-interceptor')]", '[]'],
  'core-bridge/common.js': [/'\.\/releases\//g, "'@temporalio/core-bridge/releases/"],
  'proto/protos/json-module.js': [/(?<=addJSON\()[^]*\}(?=\);)/, leanProtocol],
};

/** Every process builds all of these types as it starts. The SDK uses neither Temporal Cloud's nor the HTTP routes. */
function leanProtocol(json) {
  const protocol = JSON.parse(json, (_, value) =>
    value?.requestType ? { ...value, options: undefined, parsedOptions: undefined } : value,
  );
  delete protocol.temporal.nested.api.nested.cloud;
  return `JSON.parse(${JSON.stringify(JSON.stringify(protocol))})`;
}

/** It fails the build if a new release of a library has moved what is rewritten. */
export function rewriteLibraries() {
  const pending = new Set(Object.keys(rewrites));
  return {
    name: 'rewrite-libraries',
    enforce: 'pre',
    transform(code, id) {
      const file = id.split('/@temporalio/').at(-1);
      if (!pending.has(file)) return undefined;
      const rewritten = code.replace(...rewrites[file]);
      if (rewritten !== code) pending.delete(file);
      return rewritten;
    },
    generateBundle() {
      if (pending.size > 0) this.error(`Found nothing to rewrite in ${[...pending].join(' and ')}.`);
    },
  };
}
