// What `luge status` says of new tables.
import { newTableNews, type NewTableNews } from '../client/new-table-news.ts';
import type { Session } from '../client/session.ts';
import { Connections } from '../connectors/connections.ts';
import { describeNewTables } from '../discovery/new-tables.ts';
import { visible, warningLine } from './output.ts';

/** With connections of its own, as closing the session's would wait for a login that is under way. */
export function lookForNewTables(
  { client, config }: Session,
  names: readonly string[],
): Promise<(NewTableNews | undefined)[]> {
  const connections = new Connections(config.connections, config.directory);
  return newTableNews(client, connections, names, () => connections.close());
}

export function newTableLines(news: NewTableNews | undefined): string[] {
  if (!news) return [];
  if (news.problem) return [`  ${warningLine(`Could not look for new tables: ${news.problem}`)}`];
  const matching = new Set(news.matching);
  const others = news.names.filter((name) => !matching.has(name));
  return [
    ...(others.length > 0
      ? [`${describeNewTables(others)} "luge init --update" adds new tables to the file.`]
      : []),
    ...(matching.size > 0
      ? [`${describeNewTables(news.matching)} What matches "include" is tried by the next "luge sync".`]
      : []),
  ].map((line) => `  ${visible(line)}`);
}
