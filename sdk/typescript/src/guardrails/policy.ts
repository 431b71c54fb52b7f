import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import { messageOf } from '../warn.js';

const ACTIONS = ['allow', 'block', 'approval'] as const;
export type Action = (typeof ACTIONS)[number];

export interface Rule {
  action: Action;
  reason?: string;
}

export interface PolicyRules {
  /** For tools that are not listed. Default: `allow`. */
  default?: Action | Rule;
  tools?: Record<string, Action | Rule>;
}

export type PolicySource = Policy | PolicyRules | string;

function mapping(value: unknown, where: string, allowed?: string[]): Record<string, unknown> {
  if (Object.prototype.toString.call(value) !== '[object Object]') throw new TypeError(`${where} must be a mapping`);
  const unknown = allowed && Object.keys(value as object).find((key) => !allowed.includes(key));
  if (unknown === undefined) return value as Record<string, unknown>;
  throw new TypeError(`${where} has the unknown key "${unknown}"; expected ${allowed!.join(' or ')}`);
}

function readRule(value: unknown, where: string): Rule {
  const isShort = typeof value !== 'object' || value === null;
  const { action, reason } = isShort
    ? { action: value, reason: undefined }
    : mapping(value, where, ['action', 'reason']);
  const known = ACTIONS.find((each) => typeof action === 'string' && each === action.trim().toLowerCase());
  if (!known) throw new TypeError(`${where} must be allow, block or approval, not ${JSON.stringify(action)}`);
  if (reason != null && typeof reason !== 'string') throw new TypeError(`${where}.reason must be text`);
  return { action: known, reason: reason ?? undefined };
}

const countKeys = (json: string): number => json.replace(/"(\\.|[^"\\])*"/g, '').split(':').length;

/** `JSON.parse` would keep the last of two rules for a tool. */
function parseJson(text: string): PolicyRules {
  const rules = JSON.parse(text) as PolicyRules;
  if (countKeys(text) > countKeys(JSON.stringify(rules))) throw new Error('a key is listed twice; keys must be unique');
  return rules;
}

/** The package is the application's, so it is looked for where the application is. */
function parseYaml(text: string, file: string): PolicyRules {
  const load = createRequire(file);
  const paths = [dirname(resolve(process.argv[1] ?? file)), process.cwd(), dirname(file)];
  let yaml: { parse(text: string, options: object): PolicyRules };
  try {
    yaml = load(load.resolve('yaml', { paths }));
  } catch (cause) {
    throw new Error('a YAML policy needs the yaml package (npm install yaml); JSON needs nothing', { cause });
  }
  return yaml.parse(text, { merge: true });
}

/** Which tools may run. A mistake in the rules is an error here, never a tool that is let through. */
export class Policy {
  private readonly fallback: Rule;
  private readonly rules: Map<string, Rule>;

  constructor(rules: PolicyRules) {
    const { default: fallback = 'allow', tools } = mapping(rules, 'the policy', ['default', 'tools']);
    const listed = Object.entries(mapping(tools ?? {}, 'tools'));
    this.fallback = readRule(fallback, 'default');
    this.rules = new Map(listed.map(([tool, rule]) => [tool.trim().normalize(), readRule(rule, `tools.${tool}`)]));
  }

  /** Reads YAML if the name ends in `.yaml` or `.yml`, and otherwise JSON. */
  static fromFile(path: string): Policy {
    try {
      const text = new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
      return new Policy(/\.ya?ml$/i.test(path) ? parseYaml(text, resolve(path)) : parseJson(text));
    } catch (cause) {
      throw new Error(`Cannot use the policy in ${path}: ${messageOf(cause)}`, { cause });
    }
  }

  static from(source: PolicySource): Policy {
    if (source instanceof Policy) return source;
    return typeof source === 'string' ? Policy.fromFile(source) : new Policy(source);
  }

  ruleFor(tool: string): Rule {
    return this.rules.get(tool.normalize()) ?? this.fallback;
  }
}
