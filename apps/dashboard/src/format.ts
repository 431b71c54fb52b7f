import { roughly, SECOND_MS, type Unit } from '@agentdrift/contracts';
import { formatValue } from '@agentdrift/engine';

export const NOT_RECORDED = '–';

export const shown = (value: number | null | undefined, unit: Unit = 'count'): string =>
  value == null ? NOT_RECORDED : formatValue(value, unit);

export const counted = (count: number, noun: string): string => `${shown(count)} ${noun}${count === 1 ? '' : 's'}`;

/** As in "Monitoring off", from `monitoring_off`. */
export const asWords = (name: string): string => name.charAt(0).toUpperCase() + name.slice(1).replaceAll('_', ' ');

export function fromNow(iso: string): string {
  const ahead = Date.parse(iso) - Date.now();
  if (Math.abs(ahead) < 10 * SECOND_MS) return 'just now';
  return ahead > 0 ? `in ${roughly(ahead)}` : `${roughly(ahead)} ago`;
}

export const asText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value, null, 2));
