import '../test/support/loopback-only.ts';
import { Argument, InvalidArgumentError, program } from 'commander';
import { availableParallelism, cpus } from 'node:os';
import { messageOf } from '../src/core/errors.ts';
import { formatCount } from '../src/core/quantities.ts';
import { Bench } from './bench.ts';
import type { Job } from './job.ts';
import { jobs } from './jobs.ts';
import { measure, type Measurement } from './measure.ts';

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number above zero.');
  return Number(text);
}

/** The most that a worker should take in any job. */
const peakTargetMiB = 600;

function describe(job: Job, { baseline, luge, first, cpuSeconds, peakMiB, notes }: Measurement): string[] {
  const ratio = luge / baseline;
  const verdict = (figure: number, most: number | undefined, unit: string): string =>
    most === undefined ? '' : `; target ${most}${unit} ${figure <= most ? 'met' : 'MISSED'}`;
  const time = (value: number): string => `${value.toPrecision(3)} s`;
  return [
    `${ratio.toFixed(2)}× ${job.baseline} (${time(luge)} against ${time(baseline)})${verdict(ratio, job.target, '×')}`,
    `first run ${(first / baseline).toFixed(2)}×`,
    ...(peakMiB
      ? [
          `worker: ${cpuSeconds?.toFixed(2)} CPU-seconds a run, peak memory ${peakMiB.toFixed(0)} MiB${verdict(peakMiB, peakTargetMiB, ' MiB')}`,
        ]
      : []),
    ...notes,
  ];
}

program
  .name('npm run bench --')
  .description('Times Luge and a baseline in turn, and checks the values that Luge wrote.')
  .addArgument(new Argument('[job...]', 'all by default').choices(Object.keys(jobs)))
  .option('--rows <count>', 'the size of the main table', count, 3_000_000)
  .option('--runs <count>', 'how many runs each median is of', count, 3)
  .parse();

const { rows, runs } = program.opts<{ rows: number; runs: number }>();
const bench = new Bench(rows, runs);
process.once('SIGINT', () => void bench.close().finally(() => process.exit(130)));

console.log(`${formatCount(rows, 'row')}, medians of ${formatCount(runs, 'run')}`);
console.log(`${formatCount(availableParallelism(), 'core')} of ${cpus()[0]?.model}, Node ${process.version}`);
for (const name of program.args.length > 0 ? program.args : Object.keys(jobs)) {
  const job = jobs[name]!;
  console.log(`\n${name}: ${job.title}`);
  try {
    const lacking = job.lacks?.() ?? [];
    if (lacking.length > 0) console.log(`  NOT RUN: it needs ${lacking.join(', ')}`);
    else for (const line of describe(job, await measure(job, bench))) console.log(`  ${line}`);
  } catch (error) {
    console.log(`  FAILED: ${messageOf(error)}`);
    process.exitCode = 1;
  }
  await bench.endJob();
}
await bench.close();
