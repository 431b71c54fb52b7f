import { types } from 'node:util';

/** With a call signature here, a generic function would lose its type parameters inside a second wrapper. */
export type AnyFunction = Function;

/** Puts a wrapper between a guard and its function. */
type WrapInside = (wrap: (fn: AnyFunction) => AnyFunction) => AnyFunction;

interface FunctionInfo {
  kind: 'async' | 'async generator' | 'other';
  wrapInside?: WrapInside | undefined;
}

const infoByWrapper = new WeakMap<AnyFunction, FunctionInfo>();

/** The kind of a function, or of the original function if this is one of the SDK's wrappers. */
export function functionInfo(fn: AnyFunction): FunctionInfo {
  if (!types.isAsyncFunction(fn)) return infoByWrapper.get(fn) ?? { kind: 'other' };
  return { kind: types.isGeneratorFunction(fn) ? 'async generator' : 'async' };
}

/** Gives a wrapper the name, arity and properties of the original function, because frameworks read them. */
export function copyFunctionProperties(
  wrapper: AnyFunction,
  fn: AnyFunction,
  name: string,
  wrapInside?: WrapInside,
): AnyFunction {
  infoByWrapper.set(wrapper, { kind: functionInfo(fn).kind, wrapInside });
  return Object.defineProperties(Object.assign(wrapper, fn), { name: { value: name }, length: { value: fn.length } });
}

/** Reads `(fn)`, `(name, fn)` and `(options, fn)`. */
export function splitArguments<T>(caller: string, nameKey: keyof T, given: unknown[]): [Partial<T>, AnyFunction] {
  const fn = given.at(-1);
  if (typeof fn !== 'function') throw new TypeError(`${caller} takes the function last: ${caller}(options, fn).`);
  const options = given.length > 1 ? given[0] : undefined;
  return [(typeof options === 'string' ? { [nameKey]: options } : (options ?? {})) as Partial<T>, fn as AnyFunction];
}

export const inputOf = (args: unknown[]): unknown => (args.length > 1 ? args : args[0]);
