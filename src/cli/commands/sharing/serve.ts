import { startSharing, type SharingOptions } from '../../../server/sharing/server.ts';
import { createLogger } from '../../../system/logger.ts';
import { interrupted } from '../../interruption.ts';
import type { CommonOptions } from '../../options.ts';
import { print } from '../../output.ts';

export async function serve(options: CommonOptions & SharingOptions): Promise<void> {
  const server = await startSharing(options.config, options, createLogger('info'));
  print(`Delta Sharing is served at ${server.url}. Ctrl-C stops it.`);
  await interrupted;
  await server.close();
}
