import { z } from 'zod';
import { planEdit, previewOf, wholeSettings } from '../plan-edit.ts';
import { route, runningShare } from '../route.ts';
import { catalog } from '../schemas/catalog.ts';
import { edit, preview, runningSettings } from '../schemas/edit.ts';

export const settingsRoutes = [
  route({
    id: 'getCatalog',
    method: 'GET',
    path: '/shares/:share/catalog',
    summary: "Every table of the share's source, with its columns and suggested settings",
    input: z.strictObject({ refresh: z.stringbool().default(false).describe('Reads the source again') }),
    answer: catalog,
    async handle(backend, names, { refresh }) {
      const { share } = await (await runningShare(backend, names.share)).heldSettings();
      return backend.catalogs.describe(share, refresh);
    },
  }),
  route({
    id: 'getSettings',
    method: 'GET',
    path: '/shares/:share/settings',
    summary: 'The running settings, and their revision',
    answer: runningSettings,
    async handle(backend, names) {
      return wholeSettings(backend, names.share);
    },
  }),
  route({
    id: 'previewEdit',
    method: 'POST',
    path: '/shares/:share/settings/preview',
    summary: 'Check an edit as "luge check" would, and say what would follow from it. Nothing is changed',
    input: edit,
    answer: preview,
    handle: async (backend, { share }, input) => previewOf(backend, await planEdit(backend, share, input)),
  }),
  route({
    id: 'saveEdit',
    method: 'PATCH',
    path: '/shares/:share/settings',
    summary: 'Make an edit, unless the settings have moved on from its revision',
    input: edit,
    answer: runningSettings,
    recordAs: (_, { tables }) => ({ title: 'Change settings', tables: Object.keys(tables) }),
    async handle(backend, names, input) {
      const { share } = await planEdit(backend, names.share, input);
      return { share, revision: await backend.client.share(names.share).configure(share, input.revision) };
    },
  }),
];
