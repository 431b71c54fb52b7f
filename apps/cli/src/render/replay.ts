import type { CallAnswer, ReplayList, ReplayResultView, ReplayView, Unit } from '@agentdrift/contracts';
import { formatTime, formatValue } from '@agentdrift/engine';
import { type Cell, renderTable } from './table.js';
import { paint, printable, standardOutput, type Style, type Terminal, wrap } from './terminal.js';

const ANSWER_LINES = 8;
const STYLES: Record<string, Style> = {
  pass: 'green',
  stable: 'green',
  inconclusive: 'yellow',
  warn: 'yellow',
  fail: 'red',
  failed: 'red',
  drift: 'red',
};
const AGAINST = { pin: 'pin', self_run: 'latest self-run', recorded: 'recorded' };

const styled = (text: string): Cell => ({ text, style: STYLES[text] });
const titled = (...titles: string[]): { title: string }[] => titles.map((title) => ({ title }));

export const known = (value: number | null | undefined, unit: Unit): string =>
  value == null ? 'unknown' : formatValue(value, unit);

function subject({ self_run, source, target, variant }: ReplayView): string {
  if (self_run) return `self-run of ${source}`;
  return (
    (source === target ? source : `${source} against ${target}`) + (variant === null ? '' : `, variant ${variant}`)
  );
}

export const progressLine = ({ status, done, total, errors, cost_usd }: ReplayView): string =>
  `${status}: ${done} of ${total} sessions, ${errors} in error, cost ${known(cost_usd, 'usd')}`;

function answerLines(answer: CallAnswer | string, width: number, max = ANSWER_LINES): string[] {
  const text =
    typeof answer === 'string'
      ? answer
      : [answer.text, ...answer.tool_calls.map((call) => `${call.name}(${JSON.stringify(call.arguments)})`)].join(' ');
  const shown = text
    .slice(0, 2 * max * width)
    .replace(/\s+/g, ' ')
    .trim();
  const lines = wrap(shown, width).flatMap((line) => line.match(new RegExp(`.{1,${width}}`, 'gu')) ?? []);
  return lines.length > max ? [...lines.slice(0, max), '…'] : lines;
}

function renderPair({ run_id, distance, tools, error, text }: ReplayResultView, terminal: Terminal): string {
  const notes = [
    error ?? (distance === null ? '' : `distance ${formatValue(distance, 'score')}`),
    tools === null ? '' : `tools: ${tools.replace('_', ' ')}`,
  ];
  const heading = paint(printable([`Run ${run_id}`, ...notes].filter(Boolean).join(', ')), 'bold', terminal);
  if (!text) return heading;
  const width = Math.max(20, Math.floor(terminal.columns / 2) - 2);
  const [left, right] = [
    answerLines(text.recorded, width),
    answerLines(text.replayed ?? text.error_detail ?? '', width),
  ];
  const rows = Array.from({ length: Math.max(left.length, right.length) }, (_, at) => [
    left[at] ?? '',
    right[at] ?? '',
  ]);
  const prompt = answerLines(text.prompt, 2 * width - 2, 2).map((line) => `> ${line}`);
  return [heading, ...prompt, renderTable(titled('Recorded', 'New'), rows, terminal)].join('\n');
}

function renderSignals({ paired, dimensions }: ReplayView, terminal: Terminal): string {
  const signals = new Map(
    [...paired, ...dimensions.filter(({ current }) => current !== null)].map((row) => [row.signal, row]),
  );
  const rows = [...signals.values()].map(({ signal, label, unit }): Cell[] => {
    const pair = paired.find((row) => row.signal === signal);
    const judged = dimensions.find((row) => row.signal === signal);
    return [
      label,
      pair ? formatValue(pair.recorded, unit) : '',
      known(pair?.replayed ?? judged?.current, unit),
      styled(judged?.status ?? ''),
      judged?.against ? `${known(judged.baseline, unit)} (${AGAINST[judged.against]})` : '',
    ];
  });
  return rows.length === 0 ? '' : renderTable(titled('', 'Recorded', 'New', 'Status', 'Baseline'), rows, terminal);
}

export function renderReplay(
  replay: ReplayView,
  results: readonly ReplayResultView[],
  pairs: number,
  terminal: Terminal = standardOutput(),
): string {
  const { verdict, status, failure_reason, reasons, quality, distance, tool_agreement, argument_agreement } = replay;
  const outcome = verdict ?? status;
  const agreement = `${known(tool_agreement, 'share')} (with arguments, ${known(argument_agreement, 'share')})`;
  const head = [
    `${paint(outcome.toUpperCase(), STYLES[outcome], terminal)}  ${printable(subject(replay))}`,
    ...[failure_reason ?? [], reasons].flat().map((reason) => `  - ${printable(reason)}`),
    progressLine(replay),
    `Quality ${known(quality, 'share')}, distance ${known(distance, 'score')}` +
      (tool_agreement === null ? '' : `, tool calls agree in ${agreement}`),
  ];
  const differing = results.filter(({ identical, error }) => !identical && error === null).slice(0, pairs);
  const shown = [...differing, ...results.filter(({ error }) => error !== null).slice(0, Math.min(1, pairs))];
  const parts = [head.join('\n'), renderSignals(replay, terminal), ...shown.map((pair) => renderPair(pair, terminal))];
  return parts.filter(Boolean).join('\n\n');
}

export function renderReplayList({ replays, schedule, spent_today_usd }: ReplayList): string {
  const rows = replays.map((replay) => [
    replay.id,
    formatTime(replay.created_at),
    styled(replay.verdict ?? replay.status),
    `${replay.done}/${replay.total}`,
    known(replay.quality, 'share'),
    subject(replay),
  ]);
  const { suspended_at, next_run_at, failures } = schedule;
  return [
    rows.length === 0
      ? 'No replays.'
      : renderTable(titled('Replay', 'Started', 'Outcome', 'Done', 'Quality', 'What'), rows),
    suspended_at && `The schedule is suspended after ${failures} failures. A self-run that completes lifts that.`,
    next_run_at && `The next self-run is at ${formatTime(next_run_at)}.`,
    `Charged today: ${formatValue(spent_today_usd, 'usd')}`,
  ]
    .filter(Boolean)
    .join('\n');
}
