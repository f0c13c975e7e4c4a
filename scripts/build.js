// Bundles the program, the workflows and the console into dist/. Types are checked apart, by `npm run typecheck`.
import { Buffer } from 'node:buffer';
import { createHash } from 'node:crypto';
import { readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { isExternal, libraryEntries, rewriteLibraries } from './bundled-libraries.js';

async function filesUnder(...folders) {
  const listings = folders.map(async (folder) =>
    (await readdir(folder, { recursive: true })).map((file) => join(folder, file)),
  );
  const paths = (await Promise.all(listings)).flat().sort();
  const kinds = await Promise.all(paths.map((path) => stat(path)));
  return paths.filter((_, index) => kinds[index].isFile());
}

/** Runs a step unless its inputs are as they were when it last ran. */
async function step(name, inputs, run) {
  const hash = createHash('sha256');
  for (const file of [...inputs, 'package-lock.json', 'scripts/build.js'])
    hash.update(file).update(await readFile(file));
  const [stamp, digest] = [join('dist', `.${name}`), hash.digest('hex')];
  if ((await readFile(stamp, 'utf8').catch(() => '')) === digest) return;
  await run();
  await writeFile(stamp, digest);
}

const sources = await filesUnder('src');
await step('code', [...sources, 'scripts/bundled-libraries.js'], async () => {
  const { build } = await import('vite');
  const threads = sources.filter((file) => file.endsWith('thread.ts'));
  const entries = ['src/index.ts', 'src/cli/main.ts', ...threads].map((file) => [
    file.slice('src/'.length, -'.ts'.length),
    file,
  ]);
  for (const folder of ['dist/chunks', 'dist/.code-cache'])
    await rm(folder, { recursive: true, force: true });
  await build({
    configFile: false,
    logLevel: 'warn',
    ssr: { noExternal: true },
    plugins: [rewriteLibraries()],
    build: {
      ssr: true,
      target: 'node20',
      emptyOutDir: false,
      license: { fileName: 'licenses.txt' },
      rolldownOptions: {
        input: { ...Object.fromEntries(entries), ...libraryEntries },
        external: isExternal,
        // CommonJS, as V8's bytecode for it can be kept: see bin/code-cache.cjs.
        output: {
          format: 'cjs',
          strict: true,
          dynamicImportInCjs: false,
          comments: false,
          entryFileNames: '[name].cjs',
          chunkFileNames: 'chunks/[name]-[hash].cjs',
        },
      },
    },
  });
});

await step('workflows', await filesUnder('src/model', 'src/workflows'), async () => {
  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  const workflowsPath = resolve('src/workflows/index.ts');
  const { code } = await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger('WARN') });
  // The bundle ends in its source map. The copy of the sources in that would only slow every start.
  const mapAt = code.lastIndexOf(',') + 1;
  const map = JSON.parse(Buffer.from(code.slice(mapAt), 'base64').toString());
  const lean = Buffer.from(JSON.stringify({ ...map, sourcesContent: undefined })).toString('base64');
  await writeFile('dist/workflows.bundle.js', code.slice(0, mapAt) + lean);
});

await step('console', await filesUnder('src/model', 'web'), async () => {
  const { build } = await import('vite');
  await build({
    configFile: false,
    root: 'web',
    logLevel: 'warn',
    define: { 'process.env.NODE_ENV': '"production"' },
    oxc: { jsx: { development: false } },
    build: {
      outDir: '../dist/web',
      emptyOutDir: true,
      cssTarget: ['chrome123', 'firefox128', 'safari17.5'],
      license: { fileName: 'licenses.txt' },
      // The console takes a few functions from the model, and none of the schemas beside them.
      rolldownOptions: { treeshake: { moduleSideEffects: [{ test: /src.model./, sideEffects: false }] } },
    },
  });
});
