import type { AuditEntry, AuditList } from '@agentdrift/contracts';
import { download } from '../render/output.js';
import { renderTable } from '../render/table.js';
import { ApiClient, type ConnectionOptions, withQuery } from './api-client.js';
import { print } from './print.js';

export type AuditOptions = ConnectionOptions &
  Partial<Record<'kind' | 'actor' | 'from' | 'to' | 'limit', string>> & { installation?: boolean; csv?: boolean };

function describe({ summary, project, target, details, confirmed }: AuditEntry, withProject: boolean): string {
  const fields = [withProject && project ? { project } : {}, target, details].flatMap((part) => Object.entries(part));
  const facts = fields.map(([name, value]) => `${name}=${typeof value === 'string' ? value : JSON.stringify(value)}`);
  return `${summary}${confirmed ? '' : ' (unconfirmed)'}${facts.length > 0 ? ':' : ''} ${facts.join(' ')}`;
}

function renderEntries({ entries, next_cursor }: AuditList, withProject: boolean): string {
  if (entries.length === 0) return 'No entries match.';
  const table = renderTable(
    ['Time (UTC)', 'Who', 'Kind', 'What'].map((title) => ({ title })),
    entries.map((entry) => [
      entry.at.slice(0, 19).replace('T', ' '),
      entry.actor,
      entry.kind,
      describe(entry, withProject),
    ]),
  );
  return next_cursor ? `${table}\n\nThese are the newest ${entries.length}. --csv writes them all.` : table;
}

export async function showAudit(options: AuditOptions): Promise<void> {
  const { kind, actor, from, to, limit, installation = false } = options;
  const client = new ApiClient(options);
  const filter = { kind, actor, from, to, scope: installation ? 'installation' : 'project' };
  if (options.csv) return download((await client.fetch('GET', withQuery('/audit/export', filter))).body!);
  print(await client.get<AuditList>('/audit', { ...filter, limit }), options, (list) =>
    renderEntries(list, installation),
  );
}
