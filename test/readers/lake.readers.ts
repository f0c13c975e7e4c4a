// Lake tables in deltalake and pyiceberg. One file, so that each starts once. Run by `npm run test:readers`.
import { postgresShops } from '../connectors/postgres/shop.ts';
import { boundScenarios } from './lake/bound-scenarios.ts';
import { historyScenarios } from './lake/history-scenarios.ts';
import { useLakeReaders } from './lake/lake-readers.ts';
import { useLakes } from './lake/lakes.ts';
import { tableScenarios } from './lake/table-scenarios.ts';

const readers = useLakeReaders();
const lakeOf = useLakes(readers);
const postgres = postgresShops({ TimeZone: 'UTC', wal_level: 'logical' });

tableScenarios(readers, lakeOf, postgres);
boundScenarios(readers, lakeOf);
historyScenarios(readers, lakeOf);
