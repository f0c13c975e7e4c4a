import type { LakeOptions } from '../../destinations/lake/ddl/describe-lake.ts';
import type { EngineName } from '../../destinations/lake/ddl/engine-names.ts';
import { engines } from '../../destinations/lake/ddl/engines.ts';
import { lakeScript } from '../../destinations/lake/ddl/lake-script.ts';
import { StorePath } from '../../log/store-path.ts';
import { openStoreAt } from '../../stores/open-store-at.ts';
import { print, printFailure } from '../output.ts';

export async function ddl(root: string, options: LakeOptions & { readonly for: EngineName }): Promise<void> {
  const store = await openStoreAt(root);
  const script = lakeScript(new StorePath(store, ''), engines[options.for], options);
  const { sql, failures } = await script.finally(() => store.close());
  if (sql) print(sql);
  for (const failure of failures) printFailure(failure);
  process.exitCode = failures.length > 0 ? 1 : 0;
}
