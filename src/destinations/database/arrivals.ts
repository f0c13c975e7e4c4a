import type { Arrival, DestinationDriver } from '../destination-driver.ts';
import { withLoadedTables } from './loaded-table.ts';

export const arrivals: DestinationDriver['arrivals'] = ({ job, ...request }, tables) =>
  withLoadedTables({ ...request, tables }, 'read', job, (loaded) =>
    loaded.flatMap(({ settings, position }): Arrival[] => {
      const { reached, diverted } = position.state;
      if (!reached) return [];
      const at = new Date(reached.time).toISOString();
      return [{ table: settings.name, at, kind: diverted ? 'diverted' : 'loaded' }];
    }),
  );
