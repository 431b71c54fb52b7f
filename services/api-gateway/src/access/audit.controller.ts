import { Readable } from 'node:stream';
import { AuditRepository, type AuditSelection, Caller, may, type Principal } from '@agentdrift/access';
import {
  type AuditEntry,
  type AuditFilter,
  auditFilterSchema,
  type AuditList,
  auditListSchema,
  type AuditQuery,
  auditQuerySchema,
} from '@agentdrift/contracts';
import { API_ROOT, Endpoint, Problem } from '@agentdrift/platform';
import { Controller, Query, StreamableFile } from '@nestjs/common';
import { ApiProduces, ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { auditCsv } from './audit-csv.js';

const EXPORT_PAGE = 1000;

function selection(caller: Principal, { scope, ...filter }: AuditFilter): AuditSelection {
  if (scope === 'project') return { ...filter, projectId: caller.project.id };
  if (may(caller, 'installation:manage')) return filter;
  throw new Problem(403, "Only an installation administrator may read the whole installation's log.");
}

@ApiTags('Access')
@Controller(`${API_ROOT}/audit`)
export class AuditController {
  constructor(private readonly entries: AuditRepository) {}

  @Endpoint('GET', '', {
    summary: 'List the audit log, newest first',
    permission: 'project:manage',
    response: auditListSchema,
  })
  async list(
    @Caller() caller: Principal,
    @Query({ schema: auditQuerySchema }) { limit, cursor, ...filter }: AuditQuery,
  ): Promise<AuditList> {
    const found = await this.entries.list(selection(caller, filter), limit + 1, cursor);
    const entries = found.slice(0, limit);
    return { entries, next_cursor: found.length > limit ? String(entries.at(-1)!.id) : null };
  }

  @Endpoint('GET', 'export', {
    summary: 'Export the audit log as CSV',
    permission: 'project:manage',
    response: z.string(),
  })
  @ApiProduces('text/csv')
  async export(
    @Caller() caller: Principal,
    @Query({ schema: auditFilterSchema }) filter: AuditFilter,
  ): Promise<StreamableFile> {
    const selected = selection(caller, filter);
    return new StreamableFile(Readable.from(this.pages(selected, await this.entries.list(selected, EXPORT_PAGE))), {
      type: 'text/csv; charset=utf-8',
      disposition: 'attachment; filename="audit.csv"',
    });
  }

  private async *pages(selected: AuditSelection, first: AuditEntry[]): AsyncGenerator<string> {
    yield auditCsv(first, true);
    for (let page = first; page.length === EXPORT_PAGE;) {
      page = await this.entries.list(selected, EXPORT_PAGE, page.at(-1)!.id);
      yield auditCsv(page, false);
    }
  }
}
