import type { LeastGrants } from '../grants.ts';
import { objectName, qualified, storedName } from './sql.ts';

export const grants: LeastGrants = (settings, place) => {
  const named = (setting: string): string => {
    const name = settings[setting];
    return name ? qualified([storedName(name)]) : `<${setting}>`;
  };
  const { database = '', schema: usual = 'PUBLIC', stage } = settings;
  const schema = `${named('database')}.${qualified([storedName(place.schema ?? usual)])}`;
  const to = `TO ROLE ${named('role')};`;
  const statements = [
    `GRANT USAGE ON WAREHOUSE ${named('warehouse')} ${to}`,
    `GRANT USAGE ON DATABASE ${named('database')} ${to}`,
    `CREATE SCHEMA IF NOT EXISTS ${schema};`,
    `GRANT USAGE, CREATE TABLE, CREATE VIEW ON SCHEMA ${schema} ${to}`,
    ...(stage ? [`GRANT READ, WRITE ON STAGE ${objectName(stage, [database, usual])} ${to}`] : []),
  ];
  return [{ step: "Make a role for Luge's user, and run this.", text: statements.join('\n') }];
};
