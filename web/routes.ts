import { useSyncExternalStore } from 'react';
import { destinationPath, sharePath } from './api.ts';

export interface Route {
  readonly share?: string;
  readonly table?: string;
  readonly destination?: string;
  readonly isCatalog?: boolean;
  /** What the catalog opens with in its search box. */
  readonly search?: string;
  readonly isDestinations?: boolean;
  readonly isNewDestination?: boolean;
}

export function linkTo(route: Route): string {
  const { share, table, destination, search } = route;
  if (share === undefined) return '#/';
  if (destination !== undefined) return `#${destinationPath(share, destination)}`;
  const page = `#${sharePath(share, table)}`;
  if (route.isCatalog) return `${page}/catalog${search ? `/${encodeURIComponent(search)}` : ''}`;
  return page + (route.isDestinations ? '/destinations' : route.isNewDestination ? '/new-destination' : '');
}

function onChange(listener: () => void): () => void {
  addEventListener('hashchange', listener);
  return () => removeEventListener('hashchange', listener);
}

export function useRoute(): Route {
  const hash = useSyncExternalStore(onChange, () => location.hash);
  try {
    const [, , share, part, name] = hash.split('/').map(decodeURIComponent);
    const nameIn = (wanted: string): string | undefined => (part === wanted && name) || undefined;
    return {
      share: share || undefined,
      table: nameIn('tables'),
      destination: nameIn('destinations'),
      isCatalog: part === 'catalog',
      search: nameIn('catalog'),
      isDestinations: part === 'destinations',
      isNewDestination: part === 'new-destination',
    };
  } catch {
    return {};
  }
}
