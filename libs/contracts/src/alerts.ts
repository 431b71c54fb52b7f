import { z } from 'zod';
import { coincidenceSchema, RESOLUTION_SUMMARIES } from './episode.js';
import { DRIFT_STATUSES, findingSchema, SEVERITIES } from './finding.js';
import { dimensionVerdictSchema, explanationSchema } from './report.js';
import { windowSchema } from './verdict.js';

export const NOTICE_TYPES = [
  'drift.detected',
  'drift.resolved',
  'data.missing',
  'data.resolved',
  'data.dropped',
  'pipeline.behind',
  'pipeline.recovered',
  'replay.suspended',
  'test',
] as const;
export const NOTICE_CAUSES = ['opened', 'reminder', 'superseded', 'escalated'] as const;
export const END_REASONS = [
  'recovered',
  'accepted',
  'unpinned',
  'monitoring_off',
  'no_data',
  'resumed',
  'erased',
  'integration_removed',
] as const;
export const QUIET_REASONS = ['environment', 'improvement', 'intended', 'grouped', 'over', 'informational'] as const;

export type NoticeType = (typeof NOTICE_TYPES)[number];
export type NoticeCause = (typeof NOTICE_CAUSES)[number];
export type EndReason = (typeof END_REASONS)[number];
export type QuietReason = (typeof QUIET_REASONS)[number];

export const END_WORDING: Record<EndReason, { headline: string; summary: string }> = {
  recovered: { headline: 'Recovered', summary: RESOLUTION_SUMMARIES.recovered },
  accepted: { headline: 'Change accepted', summary: RESOLUTION_SUMMARIES.accepted },
  unpinned: { headline: 'Baseline unpinned', summary: RESOLUTION_SUMMARIES.unpinned },
  monitoring_off: { headline: 'Monitoring turned off', summary: RESOLUTION_SUMMARIES.monitoring_off },
  no_data: { headline: 'No data', summary: RESOLUTION_SUMMARIES.no_data },
  resumed: {
    headline: 'Data no longer missing',
    summary: 'What was missing is arriving again, or is no longer expected.',
  },
  erased: { headline: 'Data deleted', summary: 'Its data has been deleted, so its state is unknown.' },
  integration_removed: {
    headline: 'Integration removed',
    summary: 'This integration was deleted or given another key. The incident itself is still open.',
  },
};

/** A message on `alerts`, and the body of a webhook. */
export const noticeSchema = z
  .object({
    id: z.uuid().describe('The same on every retry and redelivery'),
    type: z.enum(NOTICE_TYPES),
    at: z.iso.datetime(),
    project: z.string(),
    agent: z.string().nullable().describe('Null in a test, and in a notice about the pipeline'),
    environment: z.string().nullable(),
    title: z.string(),
    summary: z.string(),
    link: z.string().describe('To the dashboard'),
    severity: z.enum(SEVERITIES),
    page: z.boolean().describe('Whether it should wake someone'),
    quiet_reason: z.enum(QUIET_REASONS).optional().describe('Why it does not page'),
    incident: z
      .object({
        id: z.uuid(),
        opened_at: z.iso.datetime(),
        paged: z.boolean().describe('This or an earlier notice of it paged'),
      })
      .optional()
      .describe('Shared by all notices from an opening to its end, also across superseding episodes'),
    cause: z.enum(NOTICE_CAUSES).optional().describe('Why an open incident sends this notice'),
    count: z.number().int().optional().describe('The alerts of this episode so far, which `max_alerts` caps'),
    reason: z.enum(END_REASONS).optional().describe('Why the incident ended'),
    status: z.enum(DRIFT_STATUSES).optional(),
    window: windowSchema.optional().describe('The hour that `dimensions` describes'),
    dimensions: z.array(dimensionVerdictSchema).optional(),
    episode_id: z.uuid().optional(),
    worst_signal: findingSchema.optional(),
    findings: z.array(findingSchema).optional().describe('The worst ten'),
    explanation: explanationSchema.optional(),
    over_budget: z.array(z.string()).optional().describe("The signals beyond an announced release's budget"),
    coinciding: z.array(coincidenceSchema).optional(),
    silent_since: z.iso.datetime().optional(),
    missing: z.array(z.string()).optional().describe('Signals that are no longer recorded'),
    details: z.record(z.string(), z.union([z.string(), z.number()])).optional(),
  })
  .meta({ id: 'Notice' });
export type Notice = z.infer<typeof noticeSchema>;

export const endsIncident = ({ reason }: Notice): boolean => reason !== undefined;

/** A message about an agent from a service other than the detector. It is routed like an alert, but never pages. */
export interface Announcement {
  type: 'replay.suspended' | 'data.dropped';
  /** For example "Scheduled replays are suspended". The alerter adds the agent's name. */
  title: string;
  /** It is stored and sent in the clear, so it holds no secret and no prompt or answer text. */
  summary: string;
  details?: Notice['details'];
}
