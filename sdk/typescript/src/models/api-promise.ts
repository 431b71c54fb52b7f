import type { Step } from '../step.js';

/** What the OpenAI and Anthropic clients return. It reads the response only when asked for the result. */
interface ApiPromise extends PromiseLike<unknown> {
  parseResponse: (...args: unknown[]) => unknown;
  parse: () => Promise<unknown>;
  asResponse: () => Promise<unknown>;
  _thenUnwrap: (transform: unknown) => ApiPromise;
}

export const isApiPromise = (promise: PromiseLike<unknown>): promise is ApiPromise =>
  '_thenUnwrap' in promise && 'parseResponse' in promise && 'parse' in promise && 'asResponse' in promise;

function watchOutcome(step: Step, promise: ApiPromise): ApiPromise {
  const { parse, asResponse, _thenUnwrap: unwrap } = promise;
  const failed = (error: unknown): never => {
    step.fail(error);
    throw error;
  };
  let parsed: Promise<unknown> | undefined;
  promise.parse = () => (parsed ??= parse.call(promise).catch(failed));
  promise.asResponse = () =>
    asResponse.call(promise).then((response) => {
      if (!parsed) step.end();
      return response;
    }, failed);
  promise._thenUnwrap = (transform) => watchOutcome(step, unwrap.call(promise, transform));
  return promise;
}

/** Keeps the promise itself, with `withResponse` and `asResponse`, and never reads a body that its caller would not. */
export function followApiPromise(step: Step, promise: ApiPromise, settle: (value: unknown) => unknown): ApiPromise {
  const { parseResponse } = promise;
  promise.parseResponse = async (...args) => settle(await parseResponse.apply(promise, args));
  return watchOutcome(step, promise);
}
