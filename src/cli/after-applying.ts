import { Session } from '../client/session.ts';
import { loadConfig } from '../config/load-config.ts';
import type { Scope } from '../scheduler/scope.ts';
import { applyShares } from './apply-shares.ts';
import type { RequestOptions } from './request-shares.ts';
import { parseTarget } from './target.ts';

/** Applies the target's share, if the file has it, and runs `work` with a worker at hand. */
export async function afterApplying(
  target: string,
  options: RequestOptions,
  work: (session: Session, share: string, scope: Scope) => Promise<void>,
): Promise<void> {
  const { share, scope } = parseTarget(target, options.destination);
  await Session.use(await loadConfig(options.config), {}, async (session) => {
    await session.needWorker('work');
    await applyShares(
      session,
      session.config.shares.filter(({ name }) => name === share),
      options,
    );
    await work(session, share, scope);
  });
}
