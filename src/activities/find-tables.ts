import { includeTables } from '../discovery/include-tables.ts';
import type { SearchResult } from '../scheduler/inclusion.ts';
import type { Share } from '../settings/share.ts';
import type { Activity } from './wrapper.ts';

export const findTables: Activity<{ share: Share }, SearchResult> = ({ share }, { connections, job }) =>
  includeTables(connections, share, job);
