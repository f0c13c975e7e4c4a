// Where the embedded server departs from the defaults of Temporal's development server.

/** By default the server syncs a journal file several times for each write, and looks for work 20 times a second. */
const promptness = [
  '--sqlite-pragma=journal_mode=WAL',
  '--sqlite-pragma=synchronous=FULL',
  '--dynamic-config-value=history.transferProcessorMaxPollRPS=1000',
];

/**
 * The server deletes its finished tasks every 30 seconds, which one that serves a single command never lives to see. They
 * would pile up, and each start would go through them all before it came to those that delete old histories.
 */
const tidiness = ['transfer', 'timer', 'visibility'].map(
  (queue) => `--dynamic-config-value=history.${queue}ProcessorUpdateAckInterval="500ms"`,
);

/**
 * At each start, the server's own background workers leave rows behind that only a sweep twice a day deletes. A server
 * that lives for one command does not get through that sweep, and has no use for those workers.
 */
const withoutBackgroundWork = [
  'worker.historyScannerEnabled=false',
  'worker.taskQueueScannerEnabled=false',
  'worker.perNamespaceWorkerCount=0',
  'system.enableParentClosePolicyWorker=false',
].map((setting) => `--dynamic-config-value=${setting}`);

export function tuningOptions(isLasting: boolean): string[] {
  return [...promptness, ...tidiness, ...(isLasting ? [] : withoutBackgroundWork)];
}
