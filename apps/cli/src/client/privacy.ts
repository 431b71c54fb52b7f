import type { CustomPattern, PrivacyChange, PrivacySettings } from '@agentdrift/contracts';
import { CliError } from '../cli-error.js';
import { printable } from '../render/terminal.js';
import { ApiClient, type ConnectionOptions } from './api-client.js';
import { splitPair } from './pair.js';
import { print } from './print.js';

export interface PrivacyOptions extends ConnectionOptions {
  redact?: string;
  keep?: string;
  pattern?: string[];
  removePattern?: string[];
  storeText?: boolean;
  traceDays?: string;
  fingerprintDays?: string;
  summaryDays?: string;
}

const RULES = ['secrets', 'cards', 'emails', 'phones'] as const;

function switches(list: string | undefined, on: boolean): Record<string, boolean> {
  const names = list?.split(',').map((name) => name.trim()) ?? [];
  const unknown = names.find((name) => !(RULES as readonly string[]).includes(name));
  if (unknown !== undefined) throw new CliError(`There is no rule "${unknown}". The rules are ${RULES.join(', ')}.`);
  return Object.fromEntries(names.map((name) => [name, on]));
}

function changedPatterns(
  current: CustomPattern[],
  { pattern = [], removePattern = [] }: PrivacyOptions,
): CustomPattern[] | undefined {
  if (pattern.length + removePattern.length === 0) return undefined;
  const byName = new Map(current.map(({ name, pattern }) => [name, pattern]));
  for (const name of removePattern) if (!byName.delete(name)) throw new CliError(`There is no pattern "${name}".`);
  for (const pair of pattern) byName.set(...splitPair(pair, 'NAME=REGEX'));
  return [...byName].map(([name, pattern]) => ({ name, pattern }));
}

function days(text: string | undefined): number | undefined {
  if (text !== undefined && !/^\d+$/.test(text)) throw new CliError(`Expected a whole number of days, not "${text}".`);
  return text === undefined ? undefined : Number(text);
}

const ifAny = <Part extends object>(part: Part): Part | undefined =>
  Object.values(part).some((value) => value !== undefined) ? part : undefined;

function render({ redaction, retention }: PrivacySettings): string {
  return [
    `Redacted      ${RULES.filter((rule) => redaction[rule]).join(', ') || 'nothing built in'}`,
    ...redaction.patterns.map(({ name, pattern }) => `Pattern       ${name}=${printable(pattern)}`),
    `Text          ${redaction.store_text ? 'stored, encrypted' : 'not stored'}`,
    `Trace bodies  ${retention.trace_days} days`,
    `Fingerprints  ${retention.fingerprint_days} days`,
    `Summaries     ${retention.summary_days} days`,
  ].join('\n');
}

export async function showPrivacy(options: PrivacyOptions): Promise<void> {
  const client = new ApiClient(options);
  let settings = await client.get<PrivacySettings>('/privacy');
  const change: PrivacyChange | undefined = ifAny({
    redaction: ifAny({
      ...switches(options.keep, false),
      ...switches(options.redact, true),
      patterns: changedPatterns(settings.redaction.patterns, options),
      store_text: options.storeText,
    }),
    retention: ifAny({
      trace_days: days(options.traceDays),
      fingerprint_days: days(options.fingerprintDays),
      summary_days: days(options.summaryDays),
    }),
  });
  if (change) settings = await client.request('PATCH', '/privacy', change);
  print(settings, options, render);
}
