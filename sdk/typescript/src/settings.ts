import type { Exporter } from './delivery/exporter.js';
import type { Mask } from './encode.js';
import { Policy, type PolicySource } from './guardrails/policy.js';
import type { Clock } from './time.js';

const VERSION_FIELDS = [
  'model',
  'agent_version',
  'prompt_version',
  'tool_version',
  'retriever_version',
  'git_commit',
  'environment',
] as const;

type Version = string | number | undefined;
/** What was deployed. Drift is reported beside changes in these; fields of your own work the same way. */
export type Versions = { [Field in (typeof VERSION_FIELDS)[number]]?: Version } & Record<string, Version>;

export interface ApprovalRequest {
  tool: string;
  args: readonly unknown[];
  reason: string | undefined;
}

/** Only `true` approves. */
export type ApprovalHandler = (request: ApprovalRequest) => boolean | PromiseLike<boolean>;

export interface Options {
  /** Default: `AGENTDRIFT_ENDPOINT`, else `http://localhost:8000`. */
  endpoint?: string;
  /** Default: `AGENTDRIFT_API_KEY`. */
  apiKey?: string;
  /** Default: true, unless `AGENTDRIFT_DISABLED=1`. Guards hold either way. */
  enabled?: boolean;
  /** The agent for model calls made outside any run. Default: `AGENTDRIFT_AGENT`, else `default`. */
  agent?: string;
  /** Added to `AGENTDRIFT_PROMPT_VERSION` and the like. */
  versions?: Versions;
  /** When false, no input, output, request or error message leaves the process. Default: true. */
  captureIo?: boolean;
  /** About how much of each input and output is kept. Default: 2,000. */
  maxIoChars?: number;
  /** Sees every string, number and property name before it is cut or sent. */
  mask?: Mask;
  /** The share of model requests that are kept uncut, for replay. Default: 0.1. */
  replaySampleRate?: number;
  /** What `guard` enforces: a policy, its rules, or the path of a JSON or YAML file. */
  policy?: PolicySource;
  approvalHandler?: ApprovalHandler;
  /** Takes the place of HTTP delivery. */
  exporter?: Exporter;
  /** How much may wait for delivery before new runs are dropped. Default: 64 MiB. */
  maxQueueBytes?: number;
  /** The source of all recorded times, for simulations and tests. */
  clock?: Clock;
}

type Defaulted = 'endpoint' | 'enabled' | 'agent' | 'captureIo' | 'maxIoChars' | 'replaySampleRate' | 'maxQueueBytes';

export interface Settings extends Omit<Options, Defaulted>, Required<Pick<Options, Defaulted>> {
  versions: Record<string, string>;
  policy: Policy | undefined;
}

type Check = [expected: string, test: (value: never) => boolean];
const ofType = (type: string): Check => [`a ${type}`, (value) => typeof value === type];
const positive: Check = ['a positive number', (value: number) => typeof value === 'number' && value > 0];

const CHECKS: Record<keyof Options, Check> = {
  endpoint: ofType('string'),
  apiKey: ofType('string'),
  enabled: ofType('boolean'),
  agent: ofType('string'),
  versions: ['an object', (value) => typeof value === 'object'],
  captureIo: ofType('boolean'),
  maxIoChars: positive,
  mask: ofType('function'),
  replaySampleRate: ['a number from 0 to 1', (value: number) => typeof value === 'number' && value >= 0 && value <= 1],
  policy: ['a policy or a path', (value) => typeof value === 'object' || typeof value === 'string'],
  approvalHandler: ofType('function'),
  exporter: ['an object with an export method', (value: Exporter) => typeof value.export === 'function'],
  maxQueueBytes: positive,
  clock: ofType('function'),
};

/** Rejects unknown options: a misspelt `captureIo` would otherwise send text without anyone noticing. */
export function checkOptions(options: Options): void {
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(CHECKS, name)) {
      throw new TypeError(`Unknown option "${name}". The options are ${Object.keys(CHECKS).join(', ')}.`);
    }
    const [expected, test] = CHECKS[name as keyof Options];
    if (value != null && !test(value as never)) throw new TypeError(`The option "${name}" must be ${expected}.`);
  }
}

const FIELD_BY_CAMEL_CASE = new Map(
  VERSION_FIELDS.map((field) => [field.replace(/_(.)/, (_, letter: string) => letter.toUpperCase()), field]),
);

export function mergeVersions(base: Record<string, string>, added: Versions | undefined): Record<string, string> {
  const entries = Object.entries(added ?? {})
    .filter(([, value]) => value != null && value !== '')
    .map(([field, value]) => [FIELD_BY_CAMEL_CASE.get(field) ?? field, String(value)] as const);
  return { ...base, ...Object.fromEntries(entries) };
}

const env = (name: string): string | undefined => process.env[`AGENTDRIFT_${name.toUpperCase()}`]?.trim() || undefined;

export function resolveSettings(options: Options): Settings {
  const deployed = mergeVersions({}, Object.fromEntries(VERSION_FIELDS.map((field) => [field, env(field)])));
  return {
    ...options,
    endpoint: options.endpoint || env('endpoint') || 'http://localhost:8000',
    apiKey: options.apiKey?.trim() || env('api_key'),
    enabled: options.enabled ?? !/^(1|true|yes|on)$/i.test(env('disabled') ?? ''),
    agent: options.agent || env('agent') || 'default',
    versions: mergeVersions(deployed, options.versions),
    captureIo: options.captureIo ?? true,
    maxIoChars: options.maxIoChars ?? 2000,
    replaySampleRate: options.replaySampleRate ?? 0.1,
    maxQueueBytes: options.maxQueueBytes ?? 64 * 1024 * 1024,
    policy: options.policy == null ? undefined : Policy.from(options.policy),
  };
}
