import type { Extraction } from './source.ts';

/** For a range whose parts are all there is to know of it. Its keys are unique, or it would not have been given out. */
export function rangeExtraction(
  parts: Extraction['parts'],
  more: Partial<Pick<Extraction, 'hashing' | 'close'>> = {},
): Extraction {
  const summary: Extraction['summary'] = () => Promise.resolve({});
  return { parts, keyIsUnique: true, resumed: false, summary, close: () => Promise.resolve(), ...more };
}
