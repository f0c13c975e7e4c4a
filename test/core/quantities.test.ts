import { expect, test } from '@jest/globals';
import { formatInterval } from '../../src/core/quantities.ts';

test.each([
  [999, '0s'],
  [59_999, '59s'],
  [200_000, '3m 20s'],
  [7_199_000, '1h 59m'],
  [7_205_000, '2h'],
  [47 * 3_600_000, '1d 23h'],
])('%i ms are told in their two largest units, as %s', (duration, words) => {
  expect(formatInterval(duration)).toBe(words);
});
