// The Python that runs the peers.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const python = process.env.LUGE_BENCH_PYTHON ?? 'python3';

export function peerScript(name: string): string {
  return fileURLToPath(new URL(`peers/${name}-script.py`, import.meta.url));
}

/** For a job's `lacks`. */
export function missingModules(modules: readonly string[]): string[] {
  const isMissing = (module: string): boolean =>
    spawnSync(python, ['-c', `import importlib.util as u; exit(not u.find_spec('${module}'))`]).status !== 0;
  return modules.filter(isMissing).map((module) => `${module} for ${python}`);
}
