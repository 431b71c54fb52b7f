import { currentStep, startModelCall, startRun, startSpan } from './context.js';
import { callInside } from './follow.js';
import { type AnyFunction, functionInfo, copyFunctionProperties, inputOf, splitArguments } from './functions.js';
import type { ModelOptions } from './models/llm-span.js';
import type { Usage } from './models/usage.js';
import type { AgentOptions, RunOptions } from './run-record.js';
import { SPAN_TYPES, SpanRecord, type SpanType } from './span-record.js';
import type { Ids, Metadata, Status, Step } from './step.js';

interface Handle {
  setInput(value: unknown): void;
  /** In place of the function's result. */
  setOutput(value: unknown): void;
  /** For a failure that is not thrown. */
  setStatus(status: Status): void;
  setMetadata(metadata: Metadata): void;
}

export interface Run extends Handle {
  /** Undefined when telemetry is off. */
  readonly id: string | undefined;
  setIds(ids: Ids): void;
  score(value: number): void;
}

export interface Span extends Handle {
  recordUsage(usage: Usage | object): void;
}

export interface ToolOptions {
  /** Default: the function's name. */
  name?: string;
  /** Default: `tool`. */
  type?: SpanType;
}

export interface LlmOptions extends ModelOptions {
  /** Default: the function's name. */
  name?: string;
}

const ignore = (): void => {};
const UNRECORDED: Run & Span = {
  id: undefined,
  setInput: ignore,
  setOutput: ignore,
  setStatus: ignore,
  setMetadata: ignore,
  setIds: ignore,
  score: ignore,
  recordUsage: ignore,
};

function checkType(type: SpanType): SpanType {
  if (SPAN_TYPES.includes(type)) return type;
  throw new TypeError(`Unknown span type "${type}". The types are ${SPAN_TYPES.join(', ')}.`);
}

function checkAgent(agent: string | undefined): string {
  if (agent) return agent;
  throw new TypeError('The agent needs a name: observe("support-bot", fn) or run("support-bot", fn).');
}

function wrap(fn: AnyFunction, name: string, start: () => Step | undefined): AnyFunction {
  function recorded(this: unknown, ...args: unknown[]): unknown {
    const step = start();
    if (args.length > 0) step?.setInput(inputOf(args));
    return callInside(step, fn, this, args);
  }
  return copyFunctionProperties(recorded, fn, name);
}

/** Makes each call of the function one run of an agent. */
export function observe<F extends AnyFunction>(fn: F): F;
export function observe<F extends AnyFunction>(options: string | AgentOptions, fn: F): F;
export function observe(...given: unknown[]): AnyFunction {
  const [{ agent, versions, metadata, conversationId, userId }, fn] = splitArguments<AgentOptions>(
    'observe',
    'agent',
    given,
  );
  const options = { agent: checkAgent(agent ?? fn.name), versions, metadata, conversationId, userId };
  return wrap(fn, fn.name, () => startRun(options));
}

/** Makes each call of the function a span of the current run. */
export function tool<F extends AnyFunction>(fn: F): F;
export function tool<F extends AnyFunction>(options: string | ToolOptions, fn: F): F;
export function tool(...given: unknown[]): AnyFunction {
  const [options, fn] = splitArguments<ToolOptions>('tool', 'name', given);
  const type = checkType(options.type ?? 'tool');
  const name = String(options.name || fn.name);
  const record = (inner: AnyFunction): AnyFunction => wrap(inner, name, () => startSpan(type, name || type));
  // A blocked tool never ran and must get no span, so the guard goes outside, whichever wrapper was applied first.
  return functionInfo(fn).wrapInside?.(record) ?? record(fn);
}

/** Makes each call of the function a model call. Usage is read from OpenAI's and Anthropic's responses and streams. */
export function llm<F extends AnyFunction>(fn: F): F;
export function llm<F extends AnyFunction>(options: string | LlmOptions, fn: F): F;
export function llm(...given: unknown[]): AnyFunction {
  const [options, fn] = splitArguments<LlmOptions>('llm', 'name', given);
  const name = String(options.name || fn.name);
  return wrap(fn, name, () => startModelCall(name || 'llm', options));
}

/** Calls the function now, as one run of an agent. */
export function run<T>(options: string | RunOptions, fn: (run: Run) => T): T {
  const given = typeof options === 'string' ? { agent: options } : options;
  checkAgent(given.agent);
  const record = startRun(given);
  return callInside(record, fn, undefined, [record ?? UNRECORDED]) as T;
}

/** Calls the function now, as a span of the current run. */
export function span<T>(type: SpanType, name: string, fn: (span: Span) => T): T {
  const record = startSpan(checkType(type), String(name));
  return callInside(record, fn, undefined, [record ?? UNRECORDED]) as T;
}

/** Adds usage, or that of a provider's response, to the current span. Outside any span, it records a model call. */
export function recordUsage(usage: Usage | object): void {
  const step = currentStep();
  if (step instanceof SpanRecord) step.recordUsage(usage);
  else span('llm', 'llm', (call) => call.recordUsage(usage));
}

/** Sets the current run's evaluation score. Higher is better. */
export function score(value: number): void {
  currentStep()?.run.score(value);
}

/** Adds to the current run's metadata. */
export function setMetadata(metadata: Metadata): void {
  currentStep()?.run.setMetadata(metadata);
}

/** Sets the current run's conversation, its user, or both. */
export function setIds(ids: Ids): void {
  currentStep()?.run.setIds(ids);
}

export function currentRunId(): string | undefined {
  return currentStep()?.run.id;
}
