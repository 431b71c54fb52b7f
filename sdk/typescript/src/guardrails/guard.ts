import { settings } from '../client.js';
import { startSpan } from '../context.js';
import { type AnyFunction, functionInfo, copyFunctionProperties, inputOf, splitArguments } from '../functions.js';
import type { ApprovalHandler } from '../settings.js';
import { GuardrailBlocked } from './blocked.js';
import { Policy, type PolicySource, type Rule } from './policy.js';

export interface GuardOptions {
  /** The tool's name in the policy. Default: the name given to `tool`, else the function's. */
  name?: string;
  /** In place of the configured policy. */
  policy?: PolicySource;
  /** In place of the configured handler. */
  approvalHandler?: ApprovalHandler;
}

/** Undefined lets the tool run. */
type Verdict = GuardrailBlocked | undefined;

const NO_POLICY: Rule = { action: 'block', reason: 'no policy is configured' };

function askApproval(
  tool: string,
  args: unknown[],
  { reason }: Rule,
  handler: ApprovalHandler | undefined,
): Verdict | Promise<Verdict> {
  if (!handler) return new GuardrailBlocked(tool, 'it needs approval, and no approval handler is configured');
  const answered = (answer: unknown): Verdict =>
    answer === true ? undefined : new GuardrailBlocked(tool, 'approval was refused');
  const failed = (cause: unknown): Verdict => new GuardrailBlocked(tool, 'the approval handler failed', { cause });
  try {
    const answer = handler({ tool, args: [...args], reason });
    return typeof answer === 'object' ? Promise.resolve(answer).then(answered, failed) : answered(answer);
  } catch (cause) {
    return failed(cause);
  }
}

function checkPolicy(
  tool: string,
  args: unknown[],
  own: Policy | undefined,
  handler?: ApprovalHandler,
): Verdict | Promise<Verdict> {
  const { policy, approvalHandler } = settings();
  const rule = (own ?? policy)?.ruleFor(tool) ?? NO_POLICY;
  const span = startSpan('guardrail', tool);
  const record = (verdict: Verdict): Verdict => {
    span?.setMetadata({ action: rule.action, reason: rule.reason });
    if (verdict) span?.fail(verdict);
    else span?.end();
    return verdict;
  };
  if (rule.action === 'allow') return record(undefined);
  span?.setInput(inputOf(args));
  if (rule.action === 'block') return record(new GuardrailBlocked(tool, rule.reason ?? 'the policy blocks it'));
  const verdict = askApproval(tool, args, rule, handler ?? approvalHandler);
  return verdict instanceof Promise ? verdict.then(record) : record(verdict);
}

async function* iterateAfter(started: Promise<unknown>): AsyncGenerator<unknown, unknown> {
  return yield* (await started) as AsyncGenerator;
}

/**
 * Checks the policy before each call, and throws `GuardrailBlocked` in place of running the tool. It holds with
 * telemetry off. While an asynchronous approval handler decides, even a synchronous tool returns a promise.
 */
export function guard<F extends AnyFunction>(fn: F): F;
export function guard<F extends AnyFunction>(options: string | GuardOptions, fn: F): F;
export function guard(...given: unknown[]): AnyFunction {
  const [options, fn] = splitArguments<GuardOptions>('guard', 'name', given);
  const name = options.name ?? fn.name;
  if (!name) throw new TypeError('guard needs the name that the policy knows the tool by: guard("send_email", fn).');
  const policy = options.policy == null ? undefined : Policy.from(options.policy);
  const { kind } = functionInfo(fn);

  function guarded(this: unknown, ...args: unknown[]): unknown {
    const proceed = (verdict: Verdict): unknown => {
      if (verdict) throw verdict;
      return Reflect.apply(fn, this, args);
    };
    const verdict = checkPolicy(name, args, policy, options.approvalHandler);
    if (!(verdict instanceof Promise)) return verdict && kind === 'async' ? Promise.reject(verdict) : proceed(verdict);
    const started = verdict.then(proceed);
    if (kind !== 'async generator') return started;
    // The block is raised when the generator is first read, which may be much later.
    started.catch(() => {});
    return iterateAfter(started);
  }

  return copyFunctionProperties(guarded, fn, name, (wrap) => guard({ ...options, policy }, wrap(fn)));
}
