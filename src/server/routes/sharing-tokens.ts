import { z } from 'zod';
import { destinationId, Tokens } from '../../sharing/tokens.ts';
import { rosterWith } from '../known-destination.ts';
import { route } from '../route.ts';
import { madeProfile, tokens } from '../schemas/recipient.ts';
import { publicUrlOf } from '../sharing/address.ts';
import { describeToken, makeProfile, tokenLifetime } from '../sharing/profile.ts';

const path = '/shares/:share/destinations/:destination/tokens';

export const sharingTokenRoutes = [
  route({
    id: 'listSharingTokens',
    method: 'GET',
    path,
    summary: "The ids of a lake's Delta Sharing tokens, and when each expires",
    answer: tokens,
    async handle(backend, names) {
      const { share } = await rosterWith(backend, names);
      const all =
        share.store === undefined ? [] : await (await Tokens.open(backend.connections, share)).list();
      const own = all.filter(({ destination }) => destination === destinationId(share, names.destination));
      return { tokens: own.map((record) => describeToken(share, record)) };
    },
  }),
  route({
    id: 'makeSharingProfile',
    method: 'POST',
    path,
    summary: 'Make a Delta Sharing token for a lake, and give its profile',
    input: z.strictObject({ expires: z.string().default('90d') }),
    answer: madeProfile,
    recordAs: ({ destination }) => ({ title: 'Make a Delta Sharing profile', destinations: destination }),
    async handle(backend, names, { expires }) {
      const [lifetimeMs, endpoint] = [tokenLifetime(expires), publicUrlOf(backend.sharingUrl)];
      const roster = await rosterWith(backend, names);
      return roster.use((connections) =>
        makeProfile(connections, roster.share, names.destination, lifetimeMs, endpoint),
      );
    },
  }),
  route({
    id: 'revokeSharingToken',
    method: 'DELETE',
    path,
    summary: 'End one of its tokens, and give what was ended',
    input: z.strictObject({ id: z.string() }),
    answer: tokens,
    recordAs: ({ destination }) => ({ title: 'Revoke a Delta Sharing token', destinations: destination }),
    async handle(backend, names, { id }) {
      const { share } = await rosterWith(backend, names);
      const ended = await (
        await Tokens.open(backend.connections, share)
      ).revoke(
        (record) => record.id === id && record.destination === destinationId(share, names.destination),
      );
      return { tokens: ended.map((record) => describeToken(share, record)) };
    },
  }),
];
