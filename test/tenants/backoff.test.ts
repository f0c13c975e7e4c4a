import { expect, test } from '@jest/globals';
import { afterFailure, hasFailed } from '../../src/recipients/backoff.ts';

function delays(code, count) {
  let backoff = {};
  return Array.from({ length: count }, () => {
    backoff = afterFailure(backoff, { code, message: '', hint: '' }, 0);
    return `${backoff.retryAt / 1000}${hasFailed(backoff) ? ' failed' : ''}`;
  });
}

test('a recipient that is down is tried less and less often, down to once an hour', () => {
  const slow = [30, 60, 120, 240, 480, 960, 1920, 3600, 3600].map((seconds) => `${seconds} failed`);
  expect(delays('unavailable', 11)).toEqual(['1', '3', ...slow]);
  expect(delays('login-failed', 9)).toEqual(slow);
});
