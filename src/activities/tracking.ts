import type { HeldWal } from '../core/outcomes.ts';
import type { Share } from '../settings/share.ts';
import { lookAfterSlot } from '../sync/tracking/slot-upkeep.ts';
import type { Activity } from './wrapper.ts';

export const watchSlot: Activity<{ share: Share; isPaused: boolean }, HeldWal | undefined> = (
  { share, isPaused },
  { connections, job },
) => lookAfterSlot(connections, share, isPaused, job);
