import {
  DAY_MS,
  type Dimensions,
  HOUR_MS,
  isoTime,
  type RangeQuery,
  SECOND_MS,
  type Series,
  type SeriesQuery,
  settingsOf,
} from '@agentdrift/contracts';
import { judgeDimensions, momentsOf, type Signal, SIGNALS } from '@agentdrift/engine';
import { Problem } from '@agentdrift/platform';
import { PrivacyRepository } from '@agentdrift/privacy';
import { ceilTo, FINE_MS, finestWidthAt, floorTo, type TimeRange, timeRange } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { type FoundAgent, mainEnvironment } from '../agent-finder.js';
import { SummaryReader } from '../summaries/summary.reader.js';
import { DimensionReader, windowOf } from './dimension-reader.js';
import { findPin } from './pin-view.js';
import { PinRepository } from './pin.repository.js';

const MAX_STEPS = 300;

type Band = Series['signals'][number]['warn_band'];

function stepFor({ from, to }: TimeRange, now: number): number {
  const fitting = [FINE_MS, HOUR_MS].find((width) => (to - from) / width <= MAX_STEPS) ?? DAY_MS;
  return Math.max(fitting, finestWidthAt(from, now));
}

function band({ floor }: Signal, baseline: number | null, threshold: number): Band {
  if (floor === undefined || baseline === null) return null;
  const reach = threshold * Math.max(Math.abs(baseline), floor);
  return { low: baseline - reach, high: baseline + reach };
}

@Injectable()
export class Charts {
  constructor(
    private readonly summaries: SummaryReader,
    private readonly dimensionReader: DimensionReader,
    private readonly pins: PinRepository,
    private readonly privacy: PrivacyRepository,
  ) {}

  /** The main environment against its pin, by default over the last hour. */
  async dimensions({ agent, environments }: FoundAgent, query: RangeQuery): Promise<Dimensions> {
    const { to = Date.now(), from = to - HOUR_MS } = query;
    const range = timeRange({ from, to });
    const environment = mainEnvironment(environments);
    const { pin, shown } = await findPin(this.pins, environment);
    const { status, dimensions } =
      query.from === undefined && query.to === undefined
        ? await this.dimensionReader.judgeLastHour(agent, environment, pin, to)
        : await this.dimensionReader.judge(agent, environment, pin, range);
    return { ...shown, status, window: windowOf(range), dimensions };
  }

  /** Every signal of the main environment over time, by default over the last day. */
  async series({ agent, environments }: FoundAgent, query: SeriesQuery): Promise<Series> {
    const { field, value } = query;
    if ((field === undefined) !== (value === undefined))
      throw new Problem(400, 'Give both "field" and "value", or neither.');
    const now = Date.now();
    const { to = now, from = to - DAY_MS } = query;
    const range = timeRange({ from, to });
    const environment = mainEnvironment(environments);
    const label =
      field === undefined
        ? undefined
        : { field, value: (await this.privacy.filedUnder(agent.project_id, field, [value!]))[0] };
    const step = stepFor(range, now);
    const traffic = { agent, environments: environment ? [environment] : [], label };
    const cells = await this.summaries.series(traffic, range, step, 'signals');
    const { pin, shown } = await findPin(this.pins, environment);
    const settings = settingsOf(agent);
    const whole = await this.summaries.total(traffic, { from: floorTo(range.from, step), to: ceilTo(range.to, step) });
    const { dimensions } = judgeDimensions(pin?.summary ?? null, whole, settings);
    return {
      ...shown,
      window: windowOf(range),
      step_seconds: step / SECOND_MS,
      times: cells.map(({ bucket }) => isoTime(bucket)),
      runs: cells.map(({ summary }) => summary.runs),
      signals: SIGNALS.map((signal) => {
        const dimension = dimensions.find((verdict) => verdict.signal === signal.name) ?? null;
        const baseline = dimension?.baseline ?? (pin && momentsOf(pin.summary, signal)?.mean) ?? null;
        return {
          signal: signal.name,
          label: signal.label,
          unit: signal.unit,
          values: cells.map(({ summary }) => momentsOf(summary, signal)?.mean ?? null),
          dimension,
          baseline,
          warn_band: band(signal, baseline, settings.warn_threshold),
          drift_band: band(signal, baseline, Math.max(settings.warn_threshold, settings.drift_threshold)),
        };
      }),
    };
  }
}
