import { setTimeout } from 'node:timers/promises';
import { s3Timeout } from './cluster.ts';
import { steps, type Moment } from './fault-proxies.ts';
import { diskIsFull } from './small-disk.ts';

/** A little over the heartbeat timeout, so that Temporal has given the work to another worker. */
const pastTimeout = 17_000;

const s3Steps = ['extract', 'commit', 'publish', 'relay', 'lake'];
const postgresSteps = ['extract', 'load', 'migrate', 'extract', 'load'];
const onS3 = (moment: Moment) => moment.via === 's3';
const onPostgres = (moment: Moment) => moment.via === 'postgres';

/** The last is for uploads only. */
const s3Errors = [
  [500, 'InternalError'],
  [503, 'SlowDown'],
  [400, 'RequestTimeout'],
] as const;

/**
 * Each kind has its `share` of a run in percent, and takes its `steps` in turn. One that `occupies` something waits
 * until no other fault does. `strike` settles when the fault is over, with false if the worker never noticed it.
 * It gets `roll`, a seeded number that picks among a fault's variants.
 */
export const kinds = {
  'worker killed': {
    share: 3,
    steps,
    occupies: 'worker',
    async strike(moment: Moment, { worker, roll }) {
      await worker.process.stop('SIGKILL');
      if (roll % 2) moment.drop();
      else moment.pass();
      await worker.start();
    },
  },

  'worker frozen, then thawed': {
    share: 2.8,
    steps,
    occupies: 'worker',
    async strike(moment: Moment, { worker, roll }) {
      const { child } = worker.process;
      child.kill('SIGSTOP');
      // Held back, the request reaches the server after those of the retry.
      const isHeld = moment.via === 's3' || roll % 2;
      if (!isHeld) moment.pass();
      await setTimeout(pastTimeout + (roll % 4000));
      if (isHeld) moment.pass();
      child.kill('SIGCONT');
    },
  },

  'Temporal killed': {
    share: 1.4,
    steps,
    occupies: 'temporal',
    async strike(moment: Moment, { cluster }) {
      await cluster.temporal.stop();
      moment.pass();
      await setTimeout(1000);
      await cluster.temporal.start();
    },
  },

  'disk full': {
    share: 3,
    steps: ['extract', 'relay', 'load', 'read'],
    occupies: 'worker',
    async strike(moment: Moment, { worker, roll }) {
      const { pid } = worker.process.child;
      const logged = worker.log().length;
      const wasNoticed = () => diskIsFull.test(worker.log().slice(logged));
      worker.disk.fill(pid, roll % 2 ? 0 : 4096);
      moment.pass();
      for (let waited = 0; waited < 3000 && !wasNoticed(); waited += 100) await setTimeout(100);
      worker.disk.free(pid);
      return wasNoticed();
    },
  },

  'Postgres connection dropped': {
    share: 14,
    steps: postgresSteps,
    fits: onPostgres,
    strike: (moment: Moment) => moment.drop(),
  },

  'Postgres reply lost': {
    share: 10,
    steps: postgresSteps,
    fits: (moment: Moment) => onPostgres(moment) && (moment.isWrite || moment.step === 'extract'),
    strike: (moment: Moment) => moment.loseReply(),
  },

  'replication slot dropped': {
    share: 4,
    steps: ['extract', 'commit', 'extract', 'read'],
    // Just as a worker turns to the slot, or to what it has taken from there.
    fits: (moment: Moment) => /pg_\w*_slot|\/\.backlog\//.test(moment.text),
    strike: (moment: Moment, { cluster }) => cluster.shop.dropSlot().finally(() => moment.pass()),
  },

  'S3 error': {
    share: 23.8,
    steps: [...s3Steps, 'read'],
    fits: onS3,
    strike(moment: Moment, { roll, repeat }) {
      const refuse = (each: Moment) => each.refuse(...s3Errors[roll % (each.text.startsWith('PUT') ? 3 : 2)]);
      // The SDK tries three times, so some errors last long enough to get past it.
      repeat(roll % 4, refuse);
      refuse(moment);
    },
  },

  'S3 stall': {
    share: 16,
    steps: [...s3Steps, 'read'],
    fits: onS3,
    async strike(moment: Moment, { roll }) {
      // It arrives in the end, when the worker has long since gone on.
      await setTimeout(s3Timeout + 500 + (roll % 4000));
      moment.pass();
    },
  },

  'S3 reply lost': {
    share: 22,
    steps: s3Steps,
    fits: (moment: Moment) => onS3(moment) && moment.isWrite,
    strike(moment: Moment, { roll, repeat }) {
      repeat(roll % 3, (each: Moment) => each.loseReply());
      moment.loseReply();
    },
  },
};
