// There can be too many lanes to carry each one over. What no probe could find again then goes as one digit a lane.
import type { Share } from '../settings/share.ts';
import type { Brief, Lane } from './state.ts';

/** The bits of a digit. Without the first two, webhooks would be told the same thing again. */
const bits = { failed: 1, hasRecoveries: 2, asksBackfill: 4, owesBackfill: 8 };

export function briefsOf({ tables }: Share, lanes: readonly Lane[], clock: number): Brief[] {
  const names = Object.keys(tables).sort();
  const groups = new Map<string, Lane[]>();
  for (const lane of lanes.filter(digitOf)) {
    const { destination = '' } = lane;
    if (!groups.get(destination)?.push(lane)) groups.set(destination, [lane]);
  }
  return [...groups].map(([destination, group]) => {
    const digits = new Map(group.map((lane) => [lane.table, digitOf(lane).toString(16)]));
    const [id] = group.flatMap(({ ask, owes }) => ask?.backfill ?? owes ?? []);
    return {
      destination,
      flags: names.map((name) => digits.get(name) ?? '0').join(''),
      code: group.find(({ failure }) => failure)?.failure?.code,
      // A lane skips an id that it has carried out, so the one that they now share is a new one.
      backfill: id && `${id.split('/')[0]}/${clock}`,
      ticket: Math.min(clock, ...group.map(({ ask }) => (ask?.backfill ? ask.ticket : clock))),
    };
  });
}

export function briefedLanes({ tables }: Share, briefs: readonly Brief[] = []): Lane[] {
  const names = Object.keys(tables).sort();
  return briefs.flatMap(({ destination, flags, code = 'unexpected', backfill, ticket = 0 }) => {
    const failure = {
      code,
      message: `The last try in "${destination}" failed, as did too many others to keep each one's cause.`,
      hint: 'Run "luge sync" on the table to see it.',
    };
    return names.flatMap((table, index): Lane[] => {
      const digit = parseInt(flags[index] ?? '0', 16);
      if (digit === 0) return [];
      return [
        {
          table,
          destination,
          failure: digit & bits.failed ? failure : undefined,
          forgotRecoveries: digit & bits.hasRecoveries ? true : undefined,
          ask: digit & bits.asksBackfill ? { ticket, backfill } : undefined,
          owes: digit & bits.owesBackfill ? backfill : undefined,
        },
      ];
    });
  });
}

function digitOf({ failure, recoveries, forgotRecoveries, ask, owes }: Lane): number {
  return (
    (failure ? bits.failed : 0) |
    (recoveries?.length || forgotRecoveries ? bits.hasRecoveries : 0) |
    (ask?.backfill ? bits.asksBackfill : 0) |
    (owes ? bits.owesBackfill : 0)
  );
}
