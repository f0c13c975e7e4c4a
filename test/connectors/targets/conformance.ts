import { describe } from '@jest/globals';
import { targetErasure } from '../../erasure/scenarios.ts';
import { targetVerification } from '../../verify/scenarios.ts';
import { countScenarios } from './count-scenarios.ts';
import type { NewTarget } from './loading.ts';
import { mergeModel } from './merge-model.ts';
import { mergeScenarios } from './merge-scenarios.ts';
import { nameScenarios } from './name-scenarios.ts';
import { schemaScenarios } from './schema-scenarios.ts';
import { shredScenarios } from './shred-scenarios.ts';
import { valueScenarios } from './value-scenarios.ts';

/** What every target must do, from a delivery folder to its tables. Each test gets an empty schema. */
export function describeTarget(name, newTarget: NewTarget, runs = 1) {
  describe(`${name} as a target`, () => {
    valueScenarios(newTarget);
    mergeScenarios(newTarget);
    schemaScenarios(newTarget);
    nameScenarios(newTarget);
    shredScenarios(newTarget);
    countScenarios(newTarget);
    mergeModel(newTarget, runs);
    targetVerification(newTarget);
    targetErasure(newTarget);
  });
}
