import { AsyncLocalStorage } from 'node:async_hooks';
import { settings } from './client.js';
import { quote } from './encode.js';
import { LlmSpan, type ModelOptions } from './models/llm-span.js';
import { type RunOptions, RunRecord } from './run-record.js';
import { SpanRecord, type SpanType } from './span-record.js';
import type { Step } from './step.js';

export const context = new AsyncLocalStorage<Step>();

/** The innermost run or span. A timer can outlive the run that set it, and is then in none. */
export function currentStep(): Step | undefined {
  const step = context.getStore();
  return step?.run.closed ? undefined : step;
}

/**
 * Starts a run. One started inside another run records that run as its parent, and inherits its conversation and user
 * ids.
 */
export function startRun(options: RunOptions): RunRecord | undefined {
  if (!settings().enabled) return undefined;
  const run = RunRecord.start(settings(), options);
  const caller = currentStep()?.run;
  if (caller) {
    run.setSdkMetadata('parent_run_id', quote(caller.id));
    run.ids = caller.ids;
  }
  run.setIds(options);
  return run;
}

export function startSpan(type: SpanType, name: string): SpanRecord | undefined {
  if (type === 'llm') return startModelCall(name, {});
  const parent = currentStep();
  return parent && new SpanRecord(parent, type, name);
}

/** Outside any run, a model call is a run of one span. */
export function startModelCall(name: string, options: ModelOptions): LlmSpan | undefined {
  const parent = currentStep();
  if (parent) return new LlmSpan(parent, name, options, false);
  const run = startRun({ agent: options.agent ?? settings().agent });
  return run && new LlmSpan(run, name, options, true);
}
