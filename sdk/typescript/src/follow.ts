import { types } from 'node:util';
import { context } from './context.js';
import { followApiPromise, isApiPromise } from './models/api-promise.js';
import type { Step } from './step.js';
import { followStream } from './streams.js';

function settle(step: Step, value: unknown): unknown {
  const stream = typeof value === 'object' && value !== null && followStream(step, value);
  if (stream) return stream;
  step.succeed(value);
  return value;
}

function raise(step: Step, error: unknown): never {
  step.fail(error);
  throw error;
}

function followPromise(step: Step, promise: PromiseLike<unknown>): PromiseLike<unknown> {
  return promise.then(
    (value) => settle(step, value),
    (error) => raise(step, error),
  );
}

/**
 * Some thenables, such as query builders, start their work in `then` and have other methods. So the object is returned
 * unstarted, with its `then` wrapped.
 */
function followThenable(step: Step, thenable: PromiseLike<unknown>): unknown {
  // oxlint-disable-next-line typescript/unbound-method
  const { then } = thenable;
  const followed: PromiseLike<unknown>['then'] = (resolved, rejected) => {
    const result = new Promise((resolve, reject) => void context.run(step, () => then.call(thenable, resolve, reject)));
    return followPromise(step, result).then(resolved, rejected);
  };
  // oxlint-disable-next-line unicorn/no-thenable
  if (!Reflect.defineProperty(thenable, 'then', { value: followed, configurable: true, writable: true })) step.end();
  return thenable;
}

function follow(step: Step, result: unknown): unknown {
  const promise = result as PromiseLike<unknown> | undefined;
  if (typeof promise?.then !== 'function') return settle(step, result);
  if (isApiPromise(promise)) return followApiPromise(step, promise, (value) => settle(step, value));
  if (promise.constructor.name !== 'Promise' || !types.isPromise(promise)) return followThenable(step, promise);
  const followed = followPromise(step, promise);
  // Keeps the promise's extra properties, such as `child` on a promisified `exec`.
  for (const key in promise) Reflect.set(followed, key, Reflect.get(promise, key));
  return followed;
}

/** Calls the function inside the step, which ends when the result is there: at once, or after a promise or a stream. */
export function callInside(step: Step | undefined, fn: Function, self: unknown, args: unknown[]): unknown {
  if (!step) return Reflect.apply(fn, self, args);
  let result: unknown;
  try {
    result = context.run(step, Reflect.apply, fn, self, args);
  } catch (error) {
    raise(step, error);
  }
  try {
    return follow(step, result);
  } catch {
    // Inspecting a Proxy can throw. The agent must still get its value.
    step.end();
    return result;
  }
}
