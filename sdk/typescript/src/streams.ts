import { Readable } from 'node:stream';
import { types } from 'node:util';
import { unfinished } from './client.js';
import { context } from './context.js';
import type { Collector, Step } from './step.js';

type AnyIterator = Iterator<unknown> | AsyncIterator<unknown>;

/** Observes a stream as it is read: collects its chunks, and ends the step when the stream ends. */
class StreamObserver {
  private readonly collector: Collector;
  private begun = false;
  private over = false;

  constructor(readonly step: Step) {
    this.collector = step.collector();
    if (!step.run.closed) unfinished.add(step.run);
  }

  begin(): void {
    if (this.begun || this.over) return;
    this.begun = true;
    this.step.run.streamsBeingRead++;
  }

  add(chunk: unknown): void {
    if (this.over) return;
    this.begin();
    this.step.run.idleMinutes = 0;
    this.collector.add(chunk);
  }

  end(complete: boolean): void {
    if (this.over) return;
    this.stop(complete);
    if (!complete) this.step.setSdkMetadata('aborted', 'true');
    this.step.end();
  }

  fail(error: unknown): void {
    if (this.over) return;
    this.stop(false);
    this.step.fail(error);
  }

  private stop(complete: boolean): void {
    this.over = true;
    if (this.begun) this.step.run.streamsBeingRead--;
    this.collector.finish(complete);
  }
}

const replace = (owner: object, key: PropertyKey, value: unknown): object =>
  Object.defineProperty(owner, key, { value, configurable: true, writable: true });

/**
 * A generator's body runs in its reader's async context, so each call is made inside the generator's own step instead.
 */
function watchIterator(observer: StreamObserver, iterator: AnyIterator): AnyIterator {
  const failed = (error: unknown): never => {
    observer.fail(error);
    throw error;
  };
  for (const method of ['next', 'return', 'throw'] as const) {
    const original = iterator[method];
    if (!original) continue;
    const seen = (result: IteratorResult<unknown>): IteratorResult<unknown> => {
      if (result.done) observer.end(method === 'next');
      else observer.add(result.value);
      return result;
    };
    replace(iterator, method, (...args: unknown[]) => {
      observer.begin();
      try {
        const result = context.run(observer.step, Reflect.apply, original, iterator, args);
        return typeof result.then === 'function' ? result.then(seen, failed) : seen(result);
      } catch (error) {
        return failed(error);
      }
    });
  }
  return iterator;
}

/**
 * Wraps `emit`, because a `data` listener would start the flow, and an `error` listener would swallow unhandled errors.
 */
function watchReadable(observer: StreamObserver, stream: Readable): object {
  const emit = stream.emit.bind(stream);
  return replace(stream, 'emit', (event: string, ...args: unknown[]) => {
    if (event === 'data') observer.add(args[0]);
    else if (event === 'error') observer.fail(args[0]);
    else if (event === 'end' || event === 'close') observer.end(event === 'end');
    return emit(event, ...args);
  });
}

/** Reads of a web stream cannot be observed from outside, so the caller gets a new stream that relays this one. */
function relayWebStream(observer: StreamObserver, stream: ReadableStream): ReadableStream {
  let chunks: AsyncIterator<unknown> | undefined;
  const reader = stream.getReader();
  return new ReadableStream(
    {
      async pull(controller) {
        chunks ??= watchIterator(observer, { next: () => reader.read() } as AnyIterator) as AsyncIterator<unknown>;
        const { done, value } = await chunks.next();
        if (done) controller.close();
        else controller.enqueue(value);
      },
      cancel(reason) {
        observer.end(false);
        return reader.cancel(reason);
      },
    },
    { highWaterMark: 0 },
  );
}

function watchIterable(observer: StreamObserver, iterable: AsyncIterable<unknown>): object {
  // The providers' streams reach `iterator` from `tee()` as well as from `for await`.
  const key = typeof Reflect.get(iterable, 'iterator') === 'function' ? 'iterator' : Symbol.asyncIterator;
  const open = Reflect.get(iterable, key) as (...args: unknown[]) => AnyIterator;
  return replace(iterable, key, (...args: unknown[]) => watchIterator(observer, open.apply(iterable, args)));
}

/** If the value is a stream, gives the stream to hand to the caller; the step then ends when that does. */
export function followStream(step: Step, value: object): object | undefined {
  try {
    if (Symbol.toStringTag in value && types.isGeneratorObject(value))
      return watchIterator(new StreamObserver(step), value);
    if (!(Symbol.asyncIterator in value) || 'hasNextPage' in value) return undefined;
    if (value instanceof Readable) return watchReadable(new StreamObserver(step), value);
    if (value instanceof ReadableStream) return relayWebStream(new StreamObserver(step), value);
    return watchIterable(new StreamObserver(step), value as AsyncIterable<unknown>);
  } catch {
    // It is frozen or locked, and is recorded as a plain value.
    return undefined;
  }
}
