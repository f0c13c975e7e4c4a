import { LugeError } from '../../../core/errors.ts';
import type { StorePath } from '../../../log/store-path.ts';
import { engineNames } from './engine-names.ts';
import { engines } from './engines.ts';
import { plainName, withDigest } from './names.ts';
import type { Lake, QueryEngine, StoreKind } from './query-engine.ts';

export interface LakeOptions {
  readonly schema?: string;
  readonly connection?: string;
}

const storeTitles: Readonly<Record<StoreKind, string>> = {
  local: 'a local folder',
  s3: 'S3',
  gs: 'Google Cloud Storage',
  azure: 'Azure',
};

const anyOf = new Intl.ListFormat('en-GB', { type: 'disjunction' });

/** A root as an engine sees it. It reads nothing, and throws where the engine cannot reach it or an option is wrong. */
export function describeLake(root: StorePath, engine: QueryEngine, options: LakeOptions): Lake {
  const kind = root.store.isLocal ? 'local' : (root.url.split(':')[0] as StoreKind);
  requireReach(root, kind, engine);
  const usual = `luge_${plainName(root.url.split(/[/\\]/).at(-1)!)}`;
  const { schema = usual, connection } = options;
  if (!/^\w+$/.test(schema))
    throw new LugeError('usage', `"${schema}" cannot be the schema.`, 'Use letters, digits and "_".');
  if (connection !== undefined && !engine.hasConnections)
    throw new LugeError('usage', `${engine.title} takes no --connection.`, 'Leave it out.');
  return {
    root,
    kind,
    schema: engine.identifier(engine.allowedName(schema)),
    id: withDigest(usual, root.url),
    connection: connection || undefined,
  };
}

function requireReach({ url }: StorePath, kind: StoreKind, { title, stores }: QueryEngine): void {
  if (!stores.includes(kind)) {
    const able = engineNames.filter((name) => engines[name].stores.includes(kind));
    throw new LugeError(
      'unsupported',
      `${title} cannot reach ${storeTitles[kind]}, such as ${url}.`,
      `Ask the sender to deliver to ${anyOf.format(stores.map((each) => storeTitles[each]))}, or use --for ${anyOf.format(able)}.`,
    );
  }
  if (kind === 'azure' && !/^azure:\/\/[^/]+\.blob\./.test(url))
    throw new LugeError(
      'unsupported',
      `${url} is behind an endpoint that is not Azure's own, so ${title} has no address for it.`,
      'Unset AZURE_STORAGE_CONNECTION_STRING, and give azure://ACCOUNT.blob.core.windows.net/CONTAINER/PATH.',
    );
}
