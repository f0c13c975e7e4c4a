// A share's recipients, all together, in words.
import { firstNames } from '../core/names.ts';
import { formatCount } from '../core/quantities.ts';
import { describeHealth, reasonWords } from './health.ts';
import type { RecipientsStatus } from './status.ts';

/** Such as "5,000 recipients: 2 failed, 1 paused". */
export function describeRecipients({
  count,
  reasons,
  health,
}: Pick<RecipientsStatus, 'count' | 'reasons' | 'health'>): string {
  const counted = health.reasons.map((reason) =>
    [reasons[reason]?.toLocaleString('en'), reasonWords[reason]].filter(Boolean).join(' '),
  );
  return `${formatCount(count, 'recipient')}: ${counted.join(', ') || describeHealth(health)}`;
}

export function recipientWarnings(recipients: RecipientsStatus | undefined): string[] {
  const { awaitingParents = [], unlisted } = recipients ?? {};
  return [
    awaitingParents.length > 0 &&
      `Tenants get the latest of ${firstNames(awaitingParents)} once the tables in "tenantVia" have synced.`,
    unlisted && `Recipients are not listed: ${unlisted.message}`,
  ].filter((warning) => typeof warning === 'string');
}
