import { z } from 'zod';
import type { DestinationsClient } from '../../client/destinations-client.ts';
import { destinationPatch, destinationQuery, newDestinations } from '../../settings/added-destination.ts';
import { route, runningShare, type Backend } from '../route.ts';
import { destinationPage, outcome, upkeep } from '../schemas/destinations.ts';

const oneTable = z.strictObject({ table: z.string().optional() });

export const destinationRoutes = [
  route({
    id: 'listDestinations',
    method: 'GET',
    path: '/shares/:share/destinations',
    summary: "A page of the share's destinations, with their settings and no credentials",
    input: destinationQuery,
    answer: destinationPage,
    handle: async (backend, { share }, query) => (await destinationsOf(backend, share)).list(query),
  }),
  route({
    id: 'addDestinations',
    method: 'POST',
    path: '/shares/:share/destinations',
    summary: 'Test destinations, and add all of them or none. It is safe to repeat',
    input: z.strictObject({ destinations: newDestinations }),
    answer: outcome,
    recordAs: (_, { destinations }) => ({
      title: 'Add a destination',
      destinations: Object.keys(destinations),
    }),
    handle: async (backend, { share }, { destinations }) =>
      (await destinationsOf(backend, share)).addAll(destinations),
  }),
  route({
    id: 'updateDestination',
    method: 'PATCH',
    path: '/shares/:share/destinations/:destination',
    summary: 'Change the settings or credentials that are given. Null takes a setting out',
    input: destinationPatch,
    answer: outcome,
    recordAs: ({ destination }, patch) => ({
      title: 'Change a destination',
      destinations: destination,
      detail: Object.keys(patch).join(', '),
    }),
    handle: async (backend, { share, destination }, patch) =>
      (await destinationsOf(backend, share)).update(destination, patch),
  }),
  route({
    id: 'removeDestination',
    method: 'DELETE',
    path: '/shares/:share/destinations/:destination',
    summary: 'Remove a destination and its credentials. What was delivered stays',
    answer: outcome,
    recordAs: ({ destination }) => ({ title: 'Remove a destination', destinations: destination }),
    handle: async (backend, { share, destination }) =>
      (await destinationsOf(backend, share)).remove(destination),
  }),
  route({
    id: 'compactDestination',
    method: 'POST',
    path: '/shares/:share/destinations/:destination/compact',
    summary: 'Write what a folder has as a new version. It answers once that is done',
    input: oneTable,
    answer: upkeep,
    recordAs: ({ destination }, { table }) => ({
      title: 'Compact',
      destinations: destination,
      tables: table,
    }),
    handle: async (backend, { share, destination }, input) =>
      (await destinationsOf(backend, share)).compact(destination, input),
  }),
  route({
    id: 'takeBack',
    method: 'POST',
    path: '/shares/:share/destinations/:destination/take-back',
    summary:
      'Backfill a destination, and delete all that it was delivered before. It answers once that is done',
    input: oneTable,
    answer: upkeep,
    recordAs: ({ destination }, { table }) => ({
      title: 'Take back earlier deliveries',
      destinations: destination,
      tables: table,
    }),
    handle: async (backend, { share, destination }, input) =>
      (await destinationsOf(backend, share)).takeBack(destination, input),
  }),
  route({
    id: 'purgeDestination',
    method: 'POST',
    path: '/shares/:share/destinations/:destination/purge',
    summary: 'Delete what was delivered to a destination, and remove it. It answers once that is done',
    input: z.strictObject({}),
    answer: upkeep,
    recordAs: ({ destination }) => ({
      title: 'Delete a destination and its data',
      destinations: destination,
    }),
    handle: async (backend, { share, destination }) =>
      (await destinationsOf(backend, share)).purge(destination),
  }),
  route({
    id: 'getExternalId',
    method: 'POST',
    path: '/shares/:share/destinations/:destination/external-id',
    summary: "The id that a recipient's AWS role must require. It is made by the first call",
    answer: z.object({ externalId: z.string() }),
    handle: async (backend, { share, destination }) => ({
      externalId: await (await destinationsOf(backend, share)).externalId(destination),
    }),
  }),
];

async function destinationsOf(backend: Backend, share: string): Promise<DestinationsClient> {
  return backend.client.destinations((await runningShare(backend, share)).name);
}
