import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { stateToCarry } from '../../src/scheduler/carry.ts';
import { takePlanInput } from '../../src/scheduler/recipient-plans.ts';
import { requestOfRecipients, rosterHasChanged } from '../../src/scheduler/recipients.ts';
import { recordProbe, recordRun } from '../../src/scheduler/results.ts';
import { waitsForChildren } from '../../src/scheduler/settle.ts';
import { ShareScheduler } from '../../src/scheduler/share-scheduler.ts';
import { namedShare } from '../../src/settings/share.ts';

const tables = ['orders', 'items', 'parts'];
const share = namedShare.parse({
  name: 'app',
  source: 'shop',
  store: 'out',
  tenantColumn: 'tenant',
  tables: {
    orders: {},
    items: { tenantVia: { order_id: 'orders.id' } },
    parts: { tenantVia: { item_id: 'items.id' } },
  },
});

test('whatever the order of events, tenants get no row of a child that is newer than their view of its ancestors', () => {
  const names = ['write', 'write', 'sync', 'syncOne', 'ask', 'answer', 'start', 'end', 'plan', 'carry'];
  const scripts = fc.array(fc.tuple(fc.constantFrom(...names), fc.nat(2)), { maxLength: 150, size: 'max' });
  fc.assert(
    fc.property(scripts, (script) => {
      let [scheduler, now, asked] = [new ShareScheduler(share, 0), 1, undefined];
      rosterHasChanged(scheduler);
      /** The times of each table's writes, and how many of them each entry of its log has. */
      const writes = Object.fromEntries(tables.map((table) => [table, [0]]));
      const logs = Object.fromEntries(tables.map((table) => [table, []]));
      const requests = new Map();
      const stateOf = (table) => ({ entry: logs[table].length, deliveredAt: `${logs[table].length}` });
      const isChanged = (table) => logs[table].at(-1) !== writes[table].length;
      const steps = {
        write: (pick) => writes[tables[pick]].push(now),
        sync: () =>
          requests.set(
            requestOfRecipients(scheduler, {}, scheduler.sync({})),
            tables.map((table) => writes[table].length),
          ),
        syncOne(pick) {
          const scope = { table: tables[pick] };
          const wanted = tables.map((table) => (table === scope.table ? writes[table].length : 0));
          requests.set(requestOfRecipients(scheduler, scope, scheduler.sync(scope)), wanted);
        },
        ask() {
          const probe = scheduler.probes.get(undefined);
          if (!probe || asked) return;
          const answers = scheduler
            .takeProbe(probe)
            .map((table) => [table, { changed: isChanged(table), state: stateOf(table) }]);
          scheduler.probing.set(undefined, Object.assign(probe, { startedAt: now }));
          asked = { probe, answers: new Map(answers), clock: scheduler.clock };
        },
        answer() {
          if (asked) recordProbe(scheduler, asked.probe, asked.answers, asked.clock, now);
          scheduler.probing.clear();
          asked = undefined;
        },
        start() {
          const [lane] = scheduler.lanes.startable(() => 3, waitsForChildren(scheduler));
          if (!lane) return;
          scheduler.lanes.start(lane, now);
          if (isChanged(lane.table)) logs[lane.table].push(writes[lane.table].length);
        },
        end(pick) {
          const lane = [...scheduler.lanes.running][pick % scheduler.lanes.running.size];
          if (lane)
            recordRun(scheduler, lane, { kind: 'synced', state: stateOf(lane.table), notices: [] }, now);
        },
        carry() {
          if (!asked)
            scheduler = new ShareScheduler(share, now, JSON.parse(JSON.stringify(stateToCarry(scheduler))));
        },
        plan() {
          const input = takePlanInput(scheduler, scheduler.recipients);
          const given = tables.map((table) => logs[table][input.tables[table]?.settled?.entry - 1] ?? 0);
          tables.forEach((child, level) => {
            const newest = writes[child][given[level] - 1] ?? -1;
            for (let above = 0; above < level; above++)
              expect(given[above]).toBeGreaterThanOrEqual(
                writes[tables[above]].filter((time) => time <= newest).length,
              );
          });
          // A request goes on to the recipients only with all that the source had when it was made.
          for (const { firstTicket } of input.requests)
            given.forEach((count, level) =>
              expect(count).toBeGreaterThanOrEqual(requests.get(firstTicket)[level]),
            );
          scheduler.recipients.requests = scheduler.recipients.requests.filter(
            (each) => !input.requests.includes(each),
          );
        },
      };
      const run = ([name, pick]) => (now++, steps[name](pick));
      script.forEach(run);
      for (let round = 0; round < 30; round++)
        for (const name of ['ask', 'answer', 'start', 'end', 'plan']) run([name, 0]);
      expect(scheduler.recipients.requests).toEqual([]);
    }),
    { numRuns: 400, seed: 19 },
  );
});
