import type { StorePath } from '../../../log/store-path.ts';

/** A table's folder as the engines that read lakes spell it. Iceberg's paths are all absolute. */
export function lakeLocation({ url, store }: StorePath): string {
  if (store.isLocal) return `file://${url}`;
  return url.replace(/^azure:\/\/(\w+)\.blob\.([^/]+)\/([^/]+)/, 'abfss://$3@$1.dfs.$2');
}

/** What readers take for syntax in this folder's path, if anything. They differ in what they decode, so no spelling suits all. */
export function misreadMark({ url }: StorePath): string | undefined {
  return /[#?*[{:]|%[\da-f]{2}/i.exec(url.replace(/^\w+:(\/\/[^/]*)?/, ''))?.[0];
}
