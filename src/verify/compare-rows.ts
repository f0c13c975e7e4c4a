import { haveSameRows } from '../engine/content-digest.ts';
import type { Engine } from '../engine/engine.ts';
import { materialize } from '../engine/materialize.ts';
import { withExactNumerics, rowHash } from '../engine/row-hash.ts';
import { identifier } from '../engine/sql.ts';
import { findDifferences, type Comparer, type Comparison, type ComparedRows } from './differences.ts';

/** Compares by value in the engine. Equal sides, the usual case, stream past and are never held. */
export async function compareRows(engine: Engine, sides: ComparedRows): Promise<Comparison> {
  const { expected, actual, columns } = sides;
  engine.job.report({ step: 'comparing' });
  if (await haveSameRows(engine, [expected, actual], columns)) return { verdict: { kind: 'same' } };
  engine.job.report({ step: 'finding the rows that differ' });
  return findDifferences(comparerOn(engine), sides);
}

function comparerOn(engine: Engine): Comparer {
  return {
    digest: (columns) => rowHash(withExactNumerics(columns)),
    text: ({ name }) => `${identifier(name)}::VARCHAR`,
    derive: async (query) => `(${await materialize(engine, query)})`,
    async query(sql) {
      const rows = await engine.all<Record<string, string | null>>(
        `SELECT COLUMNS(*)::VARCHAR FROM (${sql})`,
      );
      return rows.map((row) => Object.values(row));
    },
  };
}
