import type { Roles } from '../connectors/connector.ts';
import { LugeError } from '../core/errors.ts';
import { isRestricted } from '../settings/destination.ts';
import { filterSettings } from '../settings/filter.ts';
import { databaseDriver } from './database/database-driver.ts';
import type { DestinationDriver, DestinationTask } from './destination-driver.ts';
import { blamingWhere } from './filter/where-faults.ts';
import { whereSubject } from './filter/where.ts';
import { folderDriver } from './folder/folder-driver.ts';
import { lakeDriver } from './lake/lake-driver.ts';

/** Each kind of destination, by what its connection can be and its format. The first that fits counts. */
const drivers: readonly { role: keyof Roles; format?: string; driver: DestinationDriver }[] = [
  { role: 'target', driver: databaseDriver },
  { role: 'store', format: 'lake', driver: lakeDriver },
  { role: 'store', driver: folderDriver },
];

export function driverFor({ connections, destination }: DestinationTask): DestinationDriver {
  const kind = drivers.find(
    ({ role, format }) =>
      connections.canBe(role, destination.connection) && (!format || format === destination.format?.type),
  );
  if (kind) return withholdingIncluded(namingFilters(kind.driver));
  const message = `Connection "${destination.connection}" cannot be a destination.`;
  throw new LugeError('config-invalid', message, 'Use a database or a store.');
}

/** Callers go by `receives`. All rows pass here, so one that forgets to still sends none. */
function withholdingIncluded(driver: DestinationDriver): DestinationDriver {
  return {
    ...driver,
    async follow(task, table, options) {
      if (!table.isIncluded || !isRestricted(task.destination)) return driver.follow(task, table, options);
      const message = `"${task.destination.name}" does not get "${table.name}", which "include" has found.`;
      throw new LugeError(
        'config-invalid',
        message,
        'List the table in the share, with "luge init --update".',
      );
    },
  };
}

/** Makes an error in a `where` name that setting. It is done here, as any query that reads the rows may raise it. */
function namingFilters(driver: DestinationDriver): DestinationDriver {
  return {
    ...driver,
    follow: (task, table, options) =>
      driver.follow(task, table, options).catch((error: unknown) => {
        const { destination } = task;
        if (filterSettings(destination, table.name).where.length === 0) throw error;
        throw blamingWhere(error, whereSubject({ destination: destination.name, table: table.name }));
      }),
  };
}
