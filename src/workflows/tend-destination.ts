import type { DestinationUpkeep, UpkeepInput } from '../scheduler/destination-upkeep.ts';
import { oneTryActivities } from './activities.ts';

/** It is not retried once its worker is lost: by the time that another comes, the destination may be in use again. */
export function tendDestination(input: UpkeepInput): Promise<DestinationUpkeep> {
  return oneTryActivities.tendDestination(input);
}
