import type { Unit } from '@agentdrift/contracts';
import type { Signal } from '../signals.js';

export const WEAKER_EVIDENCE = ', on weaker evidence';

const wholeNumber = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });
const threeDigits = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 });

export const formatNumber = (value: number): string =>
  (Math.abs(value) >= 100 ? wholeNumber : threeDigits).format(value);

export function formatValue(value: number, unit: Unit): string {
  if (unit === 'share') return `${formatNumber(value * 100)}%`;
  if (unit === 'usd') return `$${value >= 0.1 && value < 100 ? value.toFixed(2) : formatNumber(value)}`;
  if (unit === 'ms') return value >= 1000 ? `${formatNumber(value / 1000)} s` : `${formatNumber(value)} ms`;
  return formatNumber(value);
}

/** Formats a finding's `change`, which is relative for an amount and an absolute difference for a share. */
export function formatChange(change: number, unit: Unit): string {
  const percent = Math.abs(change * 100);
  const size = percent >= 10 ? Math.round(percent) : Math.round(percent * 10) / 10;
  const sign = size === 0 ? '' : change > 0 ? '+' : '-';
  return `${sign}${formatNumber(size)}${unit === 'share' ? ' points' : '%'}`;
}

/** Relative for a mean, a difference for a rate; null for a mean that was zero and no longer is. */
export function changeOf({ kind }: Signal, baseline: number, current: number): number | null {
  if (kind === 'rate' || current === baseline) return current - baseline;
  return baseline === 0 ? null : (current - baseline) / Math.abs(baseline);
}

/** As in "Steps rose from 20.7 to 41.7 (+102%)". */
export function describeMove(
  label: string,
  unit: Unit,
  baseline: number,
  current: number,
  change: number | null,
): string {
  const size = change === null || unit === 'share' ? '' : ` (${formatChange(change, unit)})`;
  const verb = current > baseline ? 'rose' : 'fell';
  return `${label} ${verb} from ${formatValue(baseline, unit)} to ${formatValue(current, unit)}${size}`;
}

const conjunction = new Intl.ListFormat('en-GB');
export const listed = (parts: readonly string[]): string => conjunction.format(parts);

/** As in "2026-09-16 09:42 UTC". */
export const formatTime = (iso: string): string => `${iso.slice(0, 10)} ${iso.slice(11, 16)} UTC`;

/** A label or a finding's summary, to go inside a sentence. "LLM calls" stays as it is. */
export const midSentence = (text: string): string => text.replace(/^[A-Z](?=[a-z])/, (letter) => letter.toLowerCase());
