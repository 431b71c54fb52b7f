import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { Caller, type Principal } from '@agentdrift/access';
import {
  changedPrivacy,
  type ExportQuery,
  exportQuerySchema,
  type PrivacyChange,
  privacyChangeSchema,
  type PrivacySettings,
  privacySettingsSchema,
} from '@agentdrift/contracts';
import { API_ROOT, Endpoint, Problem } from '@agentdrift/platform';
import { PRIVACY_DELAY_MS, PrivacyRepository } from '@agentdrift/privacy';
import { patternProblem } from '@agentdrift/traces';
import { Body, Controller, Query, Res } from '@nestjs/common';
import { ApiProduces, ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { Exporter } from './exporter.js';

const JSON_LINES = 'application/x-ndjson';

function checked(settings: PrivacySettings): PrivacySettings {
  settings.redaction.patterns.forEach(({ pattern }, index) => {
    const problem = patternProblem(pattern);
    if (problem) throw new Problem(400, `redaction.patterns[${index}].pattern: ${problem}`);
  });
  const { trace_days, fingerprint_days, summary_days } = settings.retention;
  if (trace_days <= fingerprint_days && fingerprint_days <= summary_days) return settings;
  throw new Problem(
    400,
    `retention: trace_days (${trace_days}) cannot exceed fingerprint_days (${fingerprint_days}), nor that summary_days (${summary_days})`,
  );
}

@ApiTags('Privacy')
@Controller(API_ROOT)
export class PrivacyController {
  constructor(
    private readonly privacy: PrivacyRepository,
    private readonly exporter: Exporter,
  ) {}

  @Endpoint('GET', 'privacy', {
    summary: "The project's redaction and retention",
    permission: 'project:manage',
    response: privacySettingsSchema,
  })
  read(@Caller() { project }: Principal): Promise<PrivacySettings> {
    return this.privacy.settings(project.id);
  }

  @Endpoint('PATCH', 'privacy', {
    summary: "Change the project's redaction or retention",
    description: 'Redaction applies to all that is sent after the answer. Retention also applies to what is stored.',
    permission: 'project:manage',
    response: privacySettingsSchema,
  })
  async change(
    @Caller() { project }: Principal,
    @Body({ schema: privacyChangeSchema }) change: PrivacyChange,
  ): Promise<PrivacySettings> {
    const settings = await this.privacy.change(project.id, (before) => checked(changedPrivacy(before, change)));
    if (change.redaction) await sleep(PRIVACY_DELAY_MS);
    return settings;
  }

  @Endpoint('GET', 'export', {
    summary: 'Export runs in the wire format, one on each line',
    description: 'Runs whose bodies have expired are left out.',
    permission: 'text:read',
    status: 200,
  })
  @ApiProduces(JSON_LINES)
  async export(
    @Caller() caller: Principal,
    @Query({ schema: exportQuerySchema }) query: ExportQuery,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const lines = Readable.from(await this.exporter.open(caller, query), { objectMode: false });
    await reply.type(JSON_LINES).header('content-disposition', 'attachment; filename="traces.jsonl"').send(lines);
  }
}
