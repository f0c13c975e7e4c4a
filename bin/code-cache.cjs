// Loads the built program with the bytecode that V8 made of it in an earlier run.
// Node's own compile cache needs Node 22, and holds no function that was compiled on its first call.
const fs = require('node:fs');
const { createRequire, wrap } = require('node:module');
const { basename, dirname, join, resolve } = require('node:path');
const { Script } = require('node:vm');

// A chunk's name has a hash of its content, and the cache lies with the code, where only its owner can write.
const chunks = join(__dirname, '../dist/chunks');
const cache = join(__dirname, '../dist/.code-cache', `${process.version}-${process.arch}`);

const modules = new Map();
const uncached = new Map();

function load(file) {
  if (modules.has(file)) return modules.get(file).exports;
  const module = { exports: {} };
  modules.set(file, module);
  const outer = createRequire(file);
  const inner = (id) => (/^\..*\.cjs$/.test(id) ? load(resolve(dirname(file), id)) : outer(id));
  try {
    compile(file).runInThisContext()(
      module.exports,
      Object.assign(inner, outer),
      module,
      file,
      dirname(file),
    );
  } catch (error) {
    modules.delete(file);
    throw error;
  }
  return module.exports;
}

function compile(filename) {
  const entry = dirname(filename) === chunks ? join(cache, basename(filename)) : undefined;
  const cachedData = entry && fs.existsSync(entry) ? fs.readFileSync(entry) : undefined;
  const script = new Script(wrap(fs.readFileSync(filename, 'utf8')), { filename, cachedData });
  if (entry && script.cachedDataRejected !== false) uncached.set(entry, script);
  return script;
}

/** V8 trusts a cache, so none is given its name before it is whole and on the disk. */
function save() {
  try {
    for (const [entry, script] of uncached) {
      const draft = `${entry}.${require('node:crypto').randomUUID()}`;
      fs.writeFileSync(draft, script.createCachedData(), { flush: true, mode: 0o644 });
      fs.renameSync(draft, entry);
    }
  } catch {
    // The next run compiles again.
  }
}

function mayKeepCache() {
  try {
    if (fs.statSync(chunks).uid !== process.getuid()) return false;
    fs.mkdirSync(cache, { recursive: true, mode: 0o755 });
    fs.accessSync(cache, fs.constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

exports.requireCached = (file) => {
  if (!mayKeepCache()) return require(file);
  process.once('exit', save);
  return load(file);
};
