import inspect
import weakref
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from ._client import wait_for
from ._context import StepScope
from ._records import Step


class StreamObserver:
    """Observes a stream as it is read: collects its chunks, and ends the step when the stream ends."""

    def __init__(self, step: Step) -> None:
        self._step = step
        self.inside = StepScope(step)
        if not step.run.closed:
            wait_for(step.run)

    def begin(self) -> None:
        if not self._step.ended:
            self._step.run.being_read.add(self._step)

    def add(self, chunk: object) -> None:
        if not self._step.ended:
            self._step.run.idle_minutes = 0
            self._step.add_chunk(chunk)

    def stop(self, why: BaseException | None = None) -> None:
        """`why` is the exception that ended the stream, or None if the reader abandoned it."""
        step, complete = self._step, isinstance(why, StopIteration | StopAsyncIteration)
        if step.ended:
            return
        step.run.being_read.discard(step)
        step.finish_stream(complete)
        if why is None or isinstance(why, GeneratorExit):
            step.set_sdk_metadata("aborted", True)
        if why is None or complete:
            step.end()
        else:
            step.fail(why)

    def __del__(self) -> None:
        self.stop()


def _inside(observer: StreamObserver | None) -> AbstractContextManager[None]:
    if observer is None:
        return nullcontext()
    observer.begin()
    return observer.inside


def relay(observer: StreamObserver, inner: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
    """Like `yield from`, with the generator's body inside its own step rather than its reader's."""
    resume: Callable[[Any], Any] = inner.send
    sent: Any = None
    while True:
        try:
            with _inside(observer):
                chunk = resume(sent)
        except BaseException as error:
            observer.stop(error)
            if isinstance(error, StopIteration):
                return error.value
            raise
        observer.add(chunk)
        try:
            resume, sent = inner.send, (yield chunk)
        except BaseException as error:
            resume, sent = inner.throw, error


def async_relay(
    begin: Callable[..., Any],
) -> Callable[..., AsyncGenerator[Any, Any]]:
    """An async generator function that relays the generator from `begin`, through its observer if it has one."""

    async def relayed(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        observer, inner = await begin(*args, **kwargs)
        resume, sent = inner.asend, None
        while True:
            try:
                with _inside(observer):
                    chunk = await resume(sent)
            except BaseException as error:
                if observer:
                    observer.stop(error)
                if isinstance(error, StopAsyncIteration):
                    return
                raise
            if observer:
                observer.add(chunk)
            try:
                resume, sent = inner.asend, (yield chunk)
            except BaseException as error:
                resume, sent = inner.athrow, error

    return relayed


class _ObservedIterator:
    """Takes the place of the iterator inside a provider's stream."""

    def __init__(self, observer: StreamObserver, inner: Any) -> None:
        self._observer = observer
        self._inner = inner

    def __iter__(self) -> "_ObservedIterator":
        return _LoopIterator(self._observer, self._inner)

    def __aiter__(self) -> "_ObservedIterator":
        return iter(self)

    def __next__(self) -> Any:
        self._observer.begin()
        try:
            chunk = next(self._inner)
        except BaseException as error:
            self._observer.stop(error)
            raise
        self._observer.add(chunk)
        return chunk

    async def __anext__(self) -> Any:
        self._observer.begin()
        try:
            chunk = await anext(self._inner)
        except BaseException as error:
            self._observer.stop(error)
            raise
        self._observer.add(chunk)
        return chunk


class _LoopIterator(_ObservedIterator):
    """The iterator of one `for` loop. Its deletion is the only sign that the loop ended with `break`."""

    def __del__(self) -> None:
        self._observer.stop()


def _watch_provider_stream(observer: StreamObserver, stream: Any) -> None:
    stream._iterator = _ObservedIterator(observer, stream._iterator)
    # A cycle would keep a dropped stream's connection open until the next collection.
    close, reference, response = type(stream).close, weakref.ref(stream), stream.response
    close_dropped = response.aclose if inspect.iscoroutinefunction(close) else response.close

    def stop_and_close() -> Any:
        observer.stop()
        return close(reference()) if reference() else close_dropped()

    stream.close = stop_and_close


def follow_stream(step: Step, value: Any) -> Any:
    """If the value is a stream, gives the stream to hand to the caller; the step then ends when that does."""
    if inspect.isgenerator(value):
        return relay(StreamObserver(step), value)
    if inspect.isasyncgen(value):
        observer = StreamObserver(step)

        async def begin() -> tuple[StreamObserver, Any]:
            return observer, value

        return async_relay(begin)()
    if hasattr(type(value), "__stream__") and hasattr(value, "_iterator"):
        _watch_provider_stream(StreamObserver(step), value)
        return value
    return None
