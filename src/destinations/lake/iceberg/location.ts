import type { StorePath } from '../../../log/store-path.ts';

/** A table's folder as the engines that read lakes spell it. Iceberg's paths are all absolute. */
export function lakeLocation({ url, store }: StorePath): string {
  if (store.isLocal) return `file://${url}`;
  return url.replace(/^azure:\/\/(\w+)\.blob\.([^/]+)\/([^/]+)/, 'abfss://$3@$1.dfs.$2');
}
