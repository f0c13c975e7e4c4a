// What can happen to a shop of three tables: rounds, in each of which its writers and Luge's work all run at once.
import fc from 'fast-check';

export const tableNames = ['t', 'u', 'w'];
export const writerCount = 3;
/** A writer has this many ids of its own, so that none waits for another's row. */
export const idsPerWriter = 12;

const table = fc.constantFrom(...tableNames);
const place = fc.nat(idsPerWriter - 1);

const write = fc.record({
  table,
  kind: fc.constantFrom(
    'insert',
    'insert',
    'update',
    'rewrite',
    'delete',
    'change id',
    'change tag',
    'delete and put back',
  ),
  place,
  other: place,
  savepoint: fc.constantFrom('none', 'none', 'released', 'rolled back'),
});

const shift = fc.record({
  /** A "busy" writer repeats its transaction while Luge works. One that "stays open" lasts through "idle" shifts. */
  pace: fc.constantFrom('once', 'busy', 'busy', 'stays open', 'stays open', 'idle'),
  writes: fc.array(write, { minLength: 1, maxLength: 5 }),
  end: fc.constantFrom('COMMIT', 'COMMIT', 'COMMIT', 'ROLLBACK'),
  delay: fc.nat(60),
});

const work = fc.record({
  table,
  kind: fc.oneof(
    { weight: 4, arbitrary: fc.constantFrom('tick', 'sync') },
    { weight: 1, arbitrary: fc.constantFrom('backfill', 'compact') },
  ),
  worker: fc.nat(1),
  delay: fc.nat(60),
});

const upheaval = fc.record({
  table,
  kind: fc.constantFrom('truncate', 'truncate a partition', 'swap a partition', 'drop the slot', 'unpublish'),
  delay: fc.nat(150),
});

const round = fc.record({
  shifts: fc.array(shift, { minLength: writerCount, maxLength: writerCount }),
  work: fc.array(work, { minLength: 2, maxLength: 5 }),
  upheaval: fc.oneof({ weight: 4, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary: upheaval }),
});

const layout = fc.record({ isPartitioned: fc.boolean(), key: fc.constantFrom(['id'], ['tag', 'id']) });

export const histories = fc.record({
  layouts: fc.record(Object.fromEntries(tableNames.map((name) => [name, layout]))),
  rounds: fc.array(round, { minLength: 6, maxLength: 10 }),
});
