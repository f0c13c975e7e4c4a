import { describe } from '@jest/globals';
import { newColumnScenarios } from '../../destinations/filter/new-column-scenarios.ts';
import { sourceErasure } from '../../erasure/scenarios.ts';
import { sourceVerification } from '../../verify/scenarios.ts';
import { addressScenarios } from './address-scenarios.ts';
import { auditScenarios } from './audit-scenarios.ts';
import { cursorScenarios } from './cursor-scenarios.ts';
import { diffScenarios } from './diff-scenarios.ts';
import { meteredScenarios } from './metered-scenarios.ts';
import { randomChanges } from './random-changes.ts';
import { randomUpsets } from './random-upsets.ts';
import { selectionScenarios } from './selection-scenarios.ts';
import { valueScenarios } from './value-scenarios.ts';

export interface SourceUnderTest {
  /** A new, empty database: its connection's settings, and a way to run SQL on it. */
  create(): Promise<{ connection: object; query(sql: string): Promise<unknown> }>;
  /** Its spelling of the types that differ from the defaults below. */
  types?: Partial<typeof standardTypes>;
  /** Whether timestamps can be infinite. */
  infiniteTimes?: boolean;
  /** Whether a backslash in a string literal starts an escape. */
  backslashEscapes?: boolean;
  /** Whether a primary key must be declared NOT ENFORCED. */
  keysAreNotEnforced?: boolean;
  /** Whether it has Postgres's partitions. */
  partitions?: boolean;
  /** Whether its reads are billed. */
  isMetered?: boolean;
  /** All that its server has been asked so far, where that is known. */
  requests?(): string[];
  /** Whether it has `change-tracking`, once a table has had this statement. */
  tracking?: string;
  /** How many random histories to try. */
  runs: number;
}

const standardTypes = {
  integer: 'BIGINT',
  text: 'TEXT',
  boolean: 'BOOLEAN',
  float: 'FLOAT8',
  date: 'DATE',
  /** Microseconds, without a zone. */
  timestamp: 'TIMESTAMP',
  decimal: (precision, scale) => `DECIMAL(${precision},${scale})`,
};

/** What every source must do, from its rows to the delivery folder. */
export function describeSource(name, source: SourceUnderTest) {
  const complete = { ...source, types: { ...standardTypes, ...source.types } };
  describe(`${name} as a source`, () => {
    cursorScenarios(complete);
    diffScenarios(complete);
    auditScenarios(complete);
    if (source.isMetered) meteredScenarios(complete);
    addressScenarios(complete);
    newColumnScenarios(complete);
    selectionScenarios(complete);
    valueScenarios(complete);
    randomChanges(complete);
    randomUpsets(complete);
    sourceVerification(complete);
    sourceErasure(complete);
  });
}
