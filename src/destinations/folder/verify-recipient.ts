import type { Job } from '../../core/job.ts';
import { Engine } from '../../engine/engine.ts';
import { damageTo } from '../../log/check/check-folder.ts';
import { stateAt } from '../../log/read/delivered-rows.ts';
import { lastComplete } from '../../log/read/last-complete.ts';
import { sameSettings } from '../../settings/changes.ts';
import { compareRows } from '../../verify/compare-rows.ts';
import { skipped, uncompared, type Comparison } from '../../verify/differences.ts';
import { findDelivery } from '../delivery-digest.ts';
import type { Recipient } from './recipient.ts';
import { readRelayPosition } from './relay-position.ts';

/** Compares a recipient's folder with the share's, filtered for them, as of the delivery that they have reached. */
export async function verifyRecipient(recipient: Recipient, job: Job): Promise<Comparison> {
  const { folder, source, filter } = recipient;
  if (folder.writeOnly) return skipped('it is write-only.');
  const last = await lastComplete(folder);
  const { followed } = await readRelayPosition(recipient, last);
  const head = await lastComplete(source);
  recipient.requireOurs(last, head);
  if (!head?.latest) return { verdict: { kind: 'same' } };
  const reached = followed === undefined ? undefined : await findDelivery(source, head, followed);
  if (!last || !reached || !sameSettings(recipient.shape(reached, last.shape), last.shape))
    return uncompared('it has yet to get the table as it is set now.');

  const damage = await damageTo(folder, last, job);
  if (damage) return { verdict: damage };
  return Engine.use(job, async (engine) =>
    compareRows(engine, {
      expected: await filter.state(engine, source, reached),
      actual: await stateAt(engine, folder, last),
      columns: last.shape.columns,
      key: last.shape.key,
    }),
  );
}
