import { z } from 'zod';
import type { DestinationsClient } from '../../client/destinations-client.ts';
import { destinationPatch, destinationQuery, newDestinations } from '../../settings/added-destination.ts';
import { route, runningShare, type Backend } from '../route.ts';
import { destinationPage, outcome } from '../schemas/destinations.ts';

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
    handle: async (backend, { share, destination }, patch) =>
      (await destinationsOf(backend, share)).update(destination, patch),
  }),
  route({
    id: 'removeDestination',
    method: 'DELETE',
    path: '/shares/:share/destinations/:destination',
    summary: 'Remove a destination and its credentials. What was delivered stays',
    answer: outcome,
    handle: async (backend, { share, destination }) =>
      (await destinationsOf(backend, share)).remove(destination),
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
