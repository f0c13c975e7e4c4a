import { isLugeError } from '../../core/errors.ts';
import type { Job } from '../../core/job.ts';
import { Engine } from '../../engine/engine.ts';
import { castList } from '../../engine/sql.ts';
import { lastComplete } from '../../log/read/last-complete.ts';
import { sameSettings } from '../../settings/changes.ts';
import { compareRows } from '../../verify/compare-rows.ts';
import { uncompared, type Comparison } from '../../verify/differences.ts';
import { findDelivery } from '../delivery-digest.ts';
import { faultsIn, latestVersion } from './damage.ts';
import { fetchFiles, rowsInFiles } from './data-files.ts';
import { requireNoOtherWriter } from './iceberg/metadata.ts';
import { readLakeHead } from './lake-head.ts';
import type { LakeTable } from './lake-table.ts';

/** Checks a table's latest version in both formats, and compares its rows with the share's as of the delivery that it has reached. */
export async function verifyLake(lake: LakeTable, job: Job): Promise<Comparison> {
  const { root, source, filter } = lake;
  const found = await readLakeHead(root);
  const position = found.last?.position;
  const bookmark = position && (await lake.readBookmark(position));
  const head = await lastComplete(source);
  if (!head) return { verdict: { kind: 'same' } };
  if (position) lake.requireOurs(position);
  await requireNoOtherWriter(root, found.next);
  const { version, fault } = await latestVersion(root, found, job);
  if (fault !== undefined) return damaged([fault]);
  const reached = bookmark && (await findDelivery(source, head, bookmark.followed));
  if (
    !version ||
    !reached ||
    version.position.settings !== lake.settings(head) ||
    !sameSettings(filter.shape(reached.shape).columns, version.position.columns)
  )
    return uncompared('it has yet to get the table as it is set now.');
  if (!found.isPublished) return uncompared('its Iceberg metadata has yet to be written.');

  const faults = await faultsIn(root, version);
  if (faults.length > 0) return damaged(faults);
  const { schema, key } = version.position;
  const files = await fetchFiles(root, version.files, job).catch((error: unknown) => {
    if (!isLugeError(error, 'delivery-damaged')) throw error;
    return error.message;
  });
  if (typeof files === 'string') return damaged([files]);
  return Engine.use(job, async (engine) => {
    const expected = `SELECT ${castList(schema.fields)} FROM (${await filter.state(engine, source, reached)})`;
    return compareRows(engine, { expected, actual: rowsInFiles(files, schema), columns: schema.fields, key });
  });
}

function damaged(faults: readonly string[]): Comparison {
  return { verdict: { kind: 'damaged', faults: faults.length, first: faults[0]! } };
}
