// How one destination stands, and what it was delivered.
import { connectors } from '../../connectors/registry.ts';
import { fromFailure, LugeError } from '../../core/errors.ts';
import { driverFor } from '../../destinations/drivers.ts';
import { addedTo } from '../../recipients/added/added-destinations.ts';
import { describeDestination } from '../../recipients/added/listing.ts';
import { inTime } from '../../recipients/added/test-drafts.ts';
import { lakeFormatOf, receives } from '../../settings/destination.ts';
import { destinationOf, sharedTable } from '../../settings/shared-table.ts';
import { homeOf, rosterWith } from '../known-destination.ts';
import { route } from '../route.ts';
import { arrivals, destinationView } from '../schemas/recipient.ts';
import { troublesOf } from '../troubles.ts';

const most = { tables: 20, ofEachTable: 10, deliveries: 50 };

export const destinationPageRoutes = [
  route({
    id: 'getDestination',
    method: 'GET',
    path: '/shares/:share/destinations/:destination',
    summary: "A destination's settings, with what it inherits, and the state of each of its tables",
    answer: destinationView,
    async handle(backend, names) {
      const { destination } = names;
      const [{ share }, home] = await Promise.all([rosterWith(backend, names), homeOf(backend, names.share)]);
      const [narrowed, added] = await Promise.all([
        backend.client.share(share.name).status({ destination, everyTable: true }),
        addedTo(home.connections, home.share),
      ]);
      const [status] = narrowed.destinations;
      if (!status)
        throw narrowed.recipients?.unlisted
          ? fromFailure(narrowed.recipients.unlisted)
          : notTakenUp(destination);
      const listed = describeDestination(home, added, destination);
      const settings = destinationOf(share, destination);
      const isDatabase = connectors[listed.type ?? '']?.open.target !== undefined;
      const tables = narrowed.tables.filter(({ name }) => receives(settings, name, share));
      return {
        ...listed,
        settings: share.destinations[destination]!,
        kind: isDatabase
          ? ('database' as const)
          : lakeFormatOf(settings)
            ? ('lake' as const)
            : ('folder' as const),
        tableCount: Object.keys(share.tables).filter((name) => receives(settings, name, share)).length,
        changedAt: tables
          .flatMap(({ deliveredAt }) => deliveredAt ?? [])
          .sort()
          .at(-1),
        status,
        troubles: troublesOf({ ...narrowed, tables, refusal: undefined, inclusion: undefined }),
      };
    },
  }),
  route({
    id: 'getDestinationDeliveries',
    method: 'GET',
    path: '/shares/:share/destinations/:destination/deliveries',
    summary: "Its latest deliveries, read from the destination itself. A database has only each table's last",
    answer: arrivals,
    async handle(backend, names) {
      const roster = await rosterWith(backend, names);
      const { share } = roster;
      const destination = destinationOf(share, names.destination);
      const status = await backend.client.share(share.name).status({ destination: destination.name });
      const tables = status.tables
        .filter(({ name }) => Object.hasOwn(share.tables, name) && receives(destination, name, share))
        .sort((a, b) => (b.deliveredAt ?? '').localeCompare(a.deliveredAt ?? ''))
        .slice(0, most.tables)
        .map(({ name }) => sharedTable(share, name));
      const found = await roster.use((connections) =>
        inTime((job) => {
          const task = { connections, destination, job };
          return driverFor(task).arrivals(task, tables, most.ofEachTable);
        }),
      );
      const deliveries = found.sort((a, b) => b.at.localeCompare(a.at)).slice(0, most.deliveries);
      return { deliveries, tablesRead: tables.length };
    },
  }),
];

function notTakenUp(destination: string): LugeError {
  const message = `The share has yet to take up "${destination}".`;
  return new LugeError('unavailable', message, 'It does so within moments, if a worker is running.');
}
