import type { Run, Span, SpanType } from '@agentdrift/contracts';
import { Box, Database, type LucideIcon, Search, Shield, Sparkles, Wrench } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { asWords, counted, shown } from '../format.js';
import { OUTCOME_TONES, type Tone, WordBadge } from '../ui/badges.js';
import { Card, Facts } from '../ui/layout.js';
import { Empty, Notice } from '../ui/states.js';
import { More } from '../ui/table.js';
import { Chips, pairs, TextBlock } from '../ui/text.js';

const ICONS: Record<SpanType, LucideIcon> = {
  llm: Sparkles,
  tool: Wrench,
  retrieval: Search,
  memory: Database,
  guardrail: Shield,
  custom: Box,
};
const DEEPEST_INDENT = 8;
const SPANS_AT_A_TIME = 200;

const toneOf = ({ status, type }: Span): Tone =>
  status === 'success' ? (type === 'llm' ? 'neutral' : 'accent') : OUTCOME_TONES[status];
const timeOf = (iso: string | undefined): number => Date.parse(iso ?? '');
const durationOf = ({ started_at, ended_at }: Span): number | null =>
  started_at && ended_at ? timeOf(ended_at) - timeOf(started_at) : null;

function depthOf(span: Span, byId: Map<string | undefined, Span>): number {
  let depth = 0;
  for (let at = span; at.parent_id !== undefined && byId.has(at.parent_id) && depth < DEEPEST_INDENT; depth++)
    at = byId.get(at.parent_id)!;
  return depth;
}

function SpanDetail({ span }: { span: Span }): ReactNode {
  const known = (value: number | null | undefined, unit?: 'usd' | 'ms'): string | null =>
    value == null ? null : shown(value, unit);
  const yes = (flag: boolean | null | undefined): string | null => (flag ? 'Yes' : null);
  return (
    <>
      <Facts
        compact
        facts={[
          ['Type', span.type === 'llm' ? 'LLM' : asWords(span.type)],
          ['Model', span.model],
          ['Provider', span.provider],
          ['Duration', known(durationOf(span), 'ms')],
          ['Tokens in', known(span.input_tokens)],
          ['Cached', known(span.cached_tokens)],
          ['Tokens out', known(span.output_tokens)],
          ['Cost', known(span.cost_usd, 'usd')],
          ['Finish reason', span.finish_reason],
          ['Refused', yes(span.refused)],
          ['Safety flag', yes(span.safety_flagged)],
          ['Valid output', span.schema_valid == null ? null : span.schema_valid ? 'Yes' : 'No'],
        ]}
      />
      {span.cut && <Notice tone="neutral">Some of this text was over a limit, and was cut.</Notice>}
      <TextBlock label="Error" value={span.error} />
      <TextBlock label="Input" value={span.input} />
      <TextBlock label="Output" value={span.output} />
      <TextBlock label="Request" value={span.request} />
      {Object.keys(span.metadata ?? {}).length > 0 && (
        <Facts compact facts={[['Metadata', <Chips key="metadata" items={pairs(span.metadata!)} />]]} />
      )}
    </>
  );
}

/** The time from a run's first span to its last. */
export function extentOf({ spans }: Run): { start: number; length: number } {
  const times = spans
    .flatMap(({ started_at, ended_at }) => [timeOf(started_at), timeOf(ended_at)])
    .filter(Number.isFinite);
  const start = Math.min(...times);
  return { start, length: Math.max(Math.max(...times) - start, 1) };
}

interface TimelineProps {
  run: Run;
  /** The time that the width stands for, so that two runs share a scale. */
  scaleMs?: number;
  /** A span opens under its row, and not beside the timeline. */
  inline: boolean;
}

export function Timeline({ run, scaleMs, inline }: TimelineProps): ReactNode {
  const { spans } = run;
  const [open, setOpen] = useState(
    inline
      ? undefined
      : Math.max(
          0,
          spans.findIndex(({ status }) => status !== 'success'),
        ),
  );
  const [most, setMost] = useState(SPANS_AT_A_TIME + (open ?? 0));
  if (spans.length === 0)
    return (
      <div className="card">
        <Empty title="No spans">The run sent none, or they have passed their retention.</Empty>
      </div>
    );
  const { start, length } = extentOf(run);
  const percent = (ms: number): string => `${(100 * ms) / (scaleMs ?? length)}%`;
  const byId = new Map(spans.map((span) => [span.span_id, span]));
  const chosen = inline || open === undefined ? undefined : spans[open];
  return (
    <div className="columns">
      <Card title="Timeline" note={counted(spans.length, 'span')} flush>
        <ol>
          {spans.slice(0, most).map((span, at) => {
            const Icon = ICONS[span.type];
            const duration = durationOf(span);
            return (
              <li key={at}>
                <button
                  className={`span-row ${toneOf(span)}`}
                  aria-expanded={at === open}
                  onClick={() => setOpen(inline && at === open ? undefined : at)}
                >
                  <span style={{ paddingLeft: 12 * depthOf(span, byId) }}>
                    <Icon />
                    <span className="clip" title={span.name}>
                      {span.name}
                    </span>
                    {span.status !== 'success' && <span className="toned small number">{span.status}</span>}
                  </span>
                  <span className="meter">
                    {span.started_at && (
                      <span
                        style={{ marginLeft: percent(timeOf(span.started_at) - start), width: percent(duration ?? 0) }}
                      />
                    )}
                  </span>
                  <span className="muted small number">{shown(duration, 'ms')}</span>
                </button>
                {inline && at === open && (
                  <div className="padded stack">
                    <SpanDetail span={span} />
                  </div>
                )}
              </li>
            );
          })}
        </ol>
        {spans.length > most && <More onClick={() => setMost(most + SPANS_AT_A_TIME)}>Show more spans</More>}
      </Card>
      {chosen && (
        <div className="span-detail">
          <Card title={chosen.name} aside={<WordBadge word={chosen.status} tones={OUTCOME_TONES} />}>
            <SpanDetail span={chosen} />
          </Card>
        </div>
      )}
    </div>
  );
}
