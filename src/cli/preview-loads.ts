import type { Connections } from '../connectors/connections.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { messageOf } from '../core/errors.ts';
import { describePreview, previewLoads, type Preview } from '../destinations/database/schema/preview.ts';
import { tableDestinations } from '../destinations/database/table-destinations.ts';
import { withJob } from '../engine/scratch.ts';
import { Roster } from '../recipients/roster.ts';
import type { Share } from '../settings/share.ts';
import { interruption } from './interruption.ts';
import { paint, visible, warningLine } from './output.ts';

export interface LoadPreviews {
  readonly loads: readonly Preview[];
  /** A database that is down does not keep the rest of a dry run from being shown. */
  readonly notPreviewed: readonly { readonly destination: string; readonly reason: string }[];
}

/** What the source's present columns would do to a share's loaded tables. */
export async function previewShareLoads(connections: Connections, share: Share): Promise<LoadPreviews> {
  const notPreviewed: LoadPreviews['notPreviewed'][number][] = [];
  const noting =
    (destination: string) =>
    (error: unknown): undefined => {
      interruption.throwIfAborted();
      notPreviewed.push({ destination, reason: connections.redact(messageOf(error)) });
    };
  const roster = await Roster.read(connections, share).catch(noting('its added destinations'));
  const requests = tableDestinations(roster?.open() ?? connections, roster?.share ?? share);
  const loads = await mapConcurrently(requests, 4, async (request) => {
    const preview = (own: Connections): Promise<Preview[]> =>
      withJob({ signal: interruption }, (job) => previewLoads({ ...request, connections: own }, job));
    return (
      (await (roster?.use(preview) ?? preview(connections)).catch(noting(request.destination.name))) ?? []
    );
  });
  return { loads: loads.flat(), notPreviewed };
}

export function previewLines(share: string, { loads, notPreviewed }: LoadPreviews): string[] {
  return [
    ...loads.map((preview) =>
      paint(
        preview.outcome === 'migrated' ? 'dim' : 'yellow',
        visible(`${share}/${describePreview(preview)}`),
      ),
    ),
    ...notPreviewed.map(({ destination, reason }) =>
      warningLine(`${share}: could not compare the tables in ${destination} with the source. ${reason}`),
    ),
  ];
}
