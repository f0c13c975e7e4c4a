import type { LeastGrants } from '../grants.ts';

export const grants: LeastGrants = (
  { project = '<project>', dataset = '<dataset>' },
  { schema = dataset },
) => [
  { step: `Give the service account roles/bigquery.jobUser on the project ${project}.` },
  { step: `Make the dataset ${schema}, and give the service account roles/bigquery.dataEditor on it.` },
];
