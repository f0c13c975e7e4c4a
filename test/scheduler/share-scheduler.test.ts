import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { progressLines } from '../../src/cli/progress.ts';
import { reportLines } from '../../src/cli/report-lines.ts';
import { stateToCarry } from '../../src/scheduler/carry.ts';
import { receipt, report } from '../../src/scheduler/report.ts';
import { recordProbe, recordRun } from '../../src/scheduler/results.ts';
import { ShareScheduler } from '../../src/scheduler/share-scheduler.ts';
import { shareStatus } from '../../src/scheduler/share-status.ts';
import { namedShare, workflowShare } from '../../src/settings/share.ts';

const named = (prefix, count, settings) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`${prefix}${index}`, settings]));
const shareOf = (tables, destinations) =>
  namedShare.parse({
    name: 'acme',
    source: 'shop',
    store: 'out',
    concurrency: 2,
    tables: named('table_', tables, { method: 'update-append', key: 'id', cursor: 'updated_at' }),
    destinations: named('to_', destinations, { connection: 'mart' }),
  });
const carriedOver = (scheduler) =>
  new ShareScheduler(scheduler.share, 0, JSON.parse(JSON.stringify(stateToCarry(scheduler))));

test('whatever the order of events, a finished request has brought every copy up to date', () => {
  const events = fc.array(
    fc.tuple(fc.constantFrom('write', 'sync', 'probe', 'start', 'end', 'end', 'carry'), fc.nat(5)),
    { maxLength: 80, size: 'max' },
  );
  fc.assert(
    fc.property(events, (script) => {
      let scheduler = new ShareScheduler(shareOf(3, 2), 0);
      /** How many writes each place holds: "source/t", "/t" for the folder, and "to_0/t". */
      const holds = new Map<string, number>();
      const held = (place = '', table) => holds.get(`${place}/${table}`) ?? 0;
      const upstream = ({ table, destination }) => held(destination ? '' : 'source', table);
      const seenAtStart = new Map();
      const requests = [];
      const steps = {
        write: (pick) => holds.set(`source/table_${pick % 3}`, held('source', `table_${pick % 3}`) + 1),
        sync: () => requests.push({ ticket: scheduler.sync({}), wanted: new Map(holds) }),
        carry: () => (scheduler = carriedOver(scheduler)),
        probe(pick) {
          const probe = [...scheduler.probes.values()][pick % scheduler.probes.size];
          if (!probe) return;
          const { destination } = probe;
          const answers = scheduler
            .takeProbe(probe)
            .map((table) => [
              table,
              { changed: held(destination, table) < upstream({ table, destination }) },
            ]);
          recordProbe(scheduler, probe, new Map(answers as any), scheduler.clock, 0);
        },
        start() {
          for (const lane of scheduler.lanes.startable(() => 2)) {
            scheduler.lanes.start(lane);
            seenAtStart.set(`${lane.destination ?? ''}/${lane.table}`, upstream(lane as any));
          }
        },
        end(pick) {
          const lane = [...scheduler.lanes.running][pick % scheduler.lanes.running.size];
          if (!lane) return;
          const place = `${lane.destination ?? ''}/${lane.table}`;
          holds.set(place, seenAtStart.get(place));
          const synced = {
            kind: 'synced',
            state: { entry: 1, deliveredAt: String(holds.get(place)) },
            notices: [],
          };
          recordRun(
            scheduler,
            lane,
            (lane.destination
              ? { kind: 'followed', rows: 1, warnings: [], recoveries: [], migrations: [] }
              : synced) as any,
            0,
          );
        },
      };
      const drain = Array.from({ length: 60 }, () =>
        ['probe', 'start', 'end'].map((event) => [event, 0]),
      ).flat();
      for (const [event, pick] of [...script, ...drain]) {
        steps[event](pick);
        for (const { wanted } of requests.filter(({ ticket }) => scheduler.isDone(ticket, {}))) {
          for (const table of Object.keys(scheduler.share.tables)) {
            const least = Math.min(...['', 'to_0', 'to_1'].map((place) => held(place, table)));
            if (least < (wanted.get(`source/${table}`) ?? 0)) return false;
          }
        }
      }
      return requests.every(({ ticket }) => scheduler.isDone(ticket, {}));
    }),
    { seed: 4, numRuns: 300 },
  );
});

const payloadLimit = 2 * 2 ** 20;
const state = {
  entry: 123456,
  version: 12,
  versionReason: 'The first delivery.',
  cursor: ['2024-03-01 10:00:00.123456+00'],
  deliveredAt: '2024-03-01T10:00:00Z',
};
const delivered = {
  kind: 'increment',
  rows: 123456,
  bytes: 12345678,
  files: 1,
  durationMs: 1234,
} as const;

test('state stays small with 1,000 tables and 50 destinations, all behind and failing', () => {
  const scheduler = new ShareScheduler(shareOf(1000, 50), 0);
  const failure = { code: 'unavailable', message: 'x'.repeat(200), hint: 'y'.repeat(100) } as const;
  for (const table of Object.keys(scheduler.share.tables)) {
    recordRun(
      scheduler,
      scheduler.lanes.ensure({ table }),
      { kind: 'synced', state, delivered, notices: [] },
      Date.now(),
    );
  }
  for (const lane of scheduler.lanes) if (lane.destination) lane.failure = failure;
  expect(JSON.stringify([scheduler.share, stateToCarry(scheduler)]).length).toBeLessThan(payloadLimit / 2);
  expect(JSON.stringify(shareStatus(scheduler, 0)).length).toBeLessThan(payloadLimit);
  expect(carriedOver(scheduler).probes.size).toBe(50);
});

test('a backfill of a received share fits in a payload with 1,000 tables and 50 destinations, and none is lost', () => {
  const before = new ShareScheduler({ ...shareOf(1000, 50), store: undefined }, 0);
  before.backfill({}, crypto.randomUUID());
  const done = before.lanes.ensure({ table: 'table_999', destination: 'to_49' });
  before.lanes.start(done);
  recordRun(before, done, { kind: 'followed', deliveries: 1, rows: 1, warnings: [], recoveries: [] }, 0);
  const ticket = before.backfill({ table: 'table_998' }, crypto.randomUUID());
  before.pause({ destination: 'to_48' });
  expect(JSON.stringify([before.share, stateToCarry(before)]).length).toBeLessThan(payloadLimit / 4);

  const scheduler = carriedOver(carriedOver(before));
  const lanes = [...scheduler.lanes];
  expect(lanes.filter(({ ask }) => ask?.backfill && ask.ticket <= ticket)).toHaveLength(48_999);
  expect(lanes.filter(({ owes }) => owes).map(({ destination }) => destination)).toEqual(
    Array(1000).fill('to_48'),
  );
  expect(scheduler.lanes.find(done)).toBeUndefined();
});

test('the largest share fits in a payload, though it was edited and all of it fails with the longest messages', () => {
  const settings = shareOf(2000, 100);
  const padded = (bytes) => {
    const schema = 'x'.repeat(bytes - JSON.stringify(settings).length);
    return { ...settings, destinations: { ...settings.destinations, to_0: { connection: 'mart', schema } } };
  };
  expect(() => workflowShare.parse(padded(350_000))).toThrow('more than 350.0 kB of settings');
  const scheduler = new ShareScheduler(workflowShare.parse(padded(349_900)), 0);
  scheduler.applied = scheduler.share;
  const given = receipt(scheduler, scheduler.backfill({}, crypto.randomUUID()), {});
  const failure = { code: 'unavailable', message: 'é'.repeat(2000), hint: 'y'.repeat(100) } as const;
  for (const table of Object.keys(settings.tables)) {
    Object.assign(scheduler.lanes.ensure({ table }), { state, delivered, failure, checkedAt: Date.now() });
    scheduler.lanes.ensure({ table, destination: 'to_1' }).failure = failure;
  }
  for (const destination of Object.keys(settings.destinations))
    scheduler.lanes.ensure({ table: 'table_0', destination }).failure = failure;
  for (const payload of [
    [scheduler.share, stateToCarry(scheduler)],
    shareStatus(scheduler, 0),
    report(scheduler, given, 0),
  ])
    expect(Buffer.byteLength(JSON.stringify(payload))).toBeLessThan(payloadLimit);
  expect(carriedOver(scheduler).lanes.find({ table: 'table_1999' })).toMatchObject({
    failure: { code: 'unavailable' },
    state: { cursor: state.cursor },
    ask: { backfill: expect.any(String) },
  });
});

test('a sync that delivers nothing still reports what it was billed, and a later one does not', () => {
  const scheduler = new ShareScheduler(shareOf(1, 0), 0);
  const lines = (ticket) => reportLines('acme', report(scheduler, receipt(scheduler, ticket, {}), 0));
  const ticket = scheduler.sync({});
  const synced = { kind: 'synced', state: { entry: 1 }, bytesBilled: 5e6, notices: [] } as const;
  recordRun(scheduler, scheduler.lanes.ensure({ table: 'table_0' }), synced, 0);
  expect(lines(ticket)[0]).toMatch(/nothing new, 5.0 MB billed$/);
  expect(lines(scheduler.sync({}))[0]).toMatch(/nothing new$/);
});

test('progress leaves out the lanes that have nothing to say yet', () => {
  const lanes = [{ table: 'a' }, { table: 'b', elapsedMs: 1000 }, { table: 'c', step: 'reading' }];
  expect(progressLines('acme', lanes)).toEqual(['acme/c  reading']);
});
